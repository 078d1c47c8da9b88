"""The embedded agent: this machine, offered and used as if it were a Mesos cluster of one.

    Kairos            driver, allocator, admission, link
      supervisor      one small process, started with the first task; it forks...
        keeper        ...one of these for each task (with fetch and health), which starts...
          the task

Each level watches the one above and ends what is below it when that goes. The supervisor and the
keepers import only the standard library, and so do orders, processes and sandboxes, which they use.
"""
