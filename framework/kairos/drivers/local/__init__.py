"""The embedded agent: this machine, offered and used as if it were a Mesos cluster of one.

    Kairos            driver, allocator, ports, runnable, link
      supervisor      one small process, started with the first task; it forks...
        keeper        ...one of these for each task (with fetch and health), which starts...
          the task

A task ends if its keeper goes, and a keeper ends its task if the supervisor goes. But a supervisor
outlives Kairos for as long as it has tasks, and the next Kairos adopts it, beside starting one of
its own for new tasks. No process id is ever stored: a supervisor is alive while its pipe has a
writer, and it signals only its own children, whose ids cannot be reused until it reaps them.

The supervisor and the keepers import only the standard library, and so do the modules they use.
"""
