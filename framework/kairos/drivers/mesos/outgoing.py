"""From the core's calls to Mesos's messages."""

from collections.abc import Callable, Iterable
from typing import assert_never

from kairos.core.ports import calls
from kairos.core.ports.events import Reason, TaskState, Update
from kairos.drivers import mesos_pb2 as pb
from kairos.model.errors import Invalid
from kairos.model.resources import Size

from .incoming import source_of
from .options import MesosSettings
from .resources import Pool
from .tasks import Variables, describe

_Rare = (
    calls.Accept
    | calls.Decline
    | calls.Suppress
    | calls.Revive
    | calls.Kill
    | calls.Reconcile
    | calls.AnswerInverseOffer
    | calls.Forget
)
_RECONCILE_PAGE = 1000  # The master does nothing else while it answers one call.
_CAPABILITIES = (
    "MULTI_ROLE",
    "PARTITION_AWARE",
    "TASK_KILLING_STATE",
    "GPU_RESOURCES",
    "RESERVATION_REFINEMENT",
)


def subscription(settings: MesosSettings, framework_id: str) -> pb.Call:
    identity = pb.Text(value=framework_id) if framework_id else None
    info = pb.FrameworkInfo(
        id=identity,
        user=settings.user,
        name=settings.framework_name,
        failover_timeout=settings.failover_timeout,
        checkpoint=True,
        roles=[settings.role],
        capabilities=[pb.FrameworkInfo.Capability(type=name) for name in _CAPABILITIES],
        hostname=settings.hostname or None,
        principal=settings.principal or None,
        webui_url=settings.webui_url or None,
    )
    subscribe = pb.Call.Subscribe(framework_info=info)
    return pb.Call(type=pb.Call.SUBSCRIBE, framework_id=identity, subscribe=subscribe)


class Encoder:
    """`failed` gets an update for each launch that has no form in Mesos's terms."""

    def __init__(self, framework_id: str, user: str, failed: Callable[[Update], object]) -> None:
        self._id, self._user, self._failed = pb.Text(value=framework_id), user, failed

    def encode(self, batch: Iterable[calls.Call]) -> tuple[list[pb.Call.Type], list[bytes]]:
        """The type and the bytes of each message."""
        types, encoded, variables = [], [], Variables()
        # Most calls are acknowledgements, so one message is refilled. It must not outlive the
        # batch: a message holds on to every value that it was ever given.
        receipt = self._new(pb.Call.ACKNOWLEDGE)
        body = receipt.acknowledge
        task, agent = body.task_id, body.agent_id
        for call in batch:
            if isinstance(call, calls.Acknowledge):
                task.value, agent.value, body.uuid = call.task_id, call.agent_id, call.uuid
                types.append(pb.Call.ACKNOWLEDGE)
                encoded.append(receipt.SerializeToString())
            else:
                for message in self._messages(call, variables):
                    types.append(message.type)
                    encoded.append(message.SerializeToString())
        return types, encoded

    def _new(self, kind: pb.Call.Type) -> pb.Call:
        return pb.Call(framework_id=self._id, type=kind)

    def _messages(self, call: _Rare, variables: Variables) -> list[pb.Call]:
        match call:
            case calls.Accept():
                message = self._accept(call, variables)
            case calls.Decline():
                message = self._new(pb.Call.DECLINE)
                for offer_id in call.offer_ids:
                    message.decline.offer_ids.add(value=offer_id)
                message.decline.filters.refuse_seconds = call.refuse_ms / 1000
            case calls.Suppress():
                message = self._new(pb.Call.SUPPRESS)
            case calls.Revive():
                message = self._new(pb.Call.REVIVE)
            case calls.Kill():
                message = self._new(pb.Call.KILL)
                _name(message.kill, call.task_id, call.agent_id)
            case calls.Reconcile():
                starts = range(0, len(call.tasks) or 1, _RECONCILE_PAGE)
                return [self._reconcile(call.tasks[at : at + _RECONCILE_PAGE]) for at in starts]
            case calls.AnswerInverseOffer():
                if call.agree:
                    message = self._new(pb.Call.ACCEPT_INVERSE_OFFERS)
                    answer = message.accept_inverse_offers
                else:
                    message = self._new(pb.Call.DECLINE_INVERSE_OFFERS)
                    answer = message.decline_inverse_offers
                answer.inverse_offer_ids.add(value=call.offer_id)
                answer.filters.refuse_seconds = call.refuse_ms / 1000
            case calls.Forget():
                return []
            case _:
                assert_never(call)
        return [message]

    def _reconcile(self, tasks: list[tuple[str, str]]) -> pb.Call:
        message = self._new(pb.Call.RECONCILE)
        message.reconcile.SetInParent()
        for task_id, agent_id in tasks:
            _name(message.reconcile.tasks.add(), task_id, agent_id)
        return message

    def _accept(self, call: calls.Accept, variables: Variables) -> pb.Call:
        message = self._new(pb.Call.ACCEPT)
        accept = message.accept
        for offer in call.offers:
            accept.offer_ids.add(value=offer.id)
        accept.filters.refuse_seconds = call.refuse_ms / 1000
        if not call.launches:
            return message
        agent_id, sources = call.offers[0].agent_id, list(map(source_of, call.offers))
        pool = Pool(entry for source in sources for entry in source.resources)
        executors = {each.value for source in sources for each in source.executor_ids}
        operation = accept.operations.add(type=pb.Call.Operation.LAUNCH)
        operation.launch.SetInParent()
        tasks = operation.launch.task_infos
        for launch in call.launches:
            run, task = launch.run, tasks.add()
            try:
                describe(task, launch, self._user, executors, variables)
                task.agent_id.value = agent_id
                pool.draw(task, Size(*run.size), run.ports)
            except (Invalid, ValueError) as error:
                del tasks[-1]
                reason = Reason.TASK_INVALID
                self._failed(Update(run.id, agent_id, TaskState.ERROR, b"", reason, str(error)))
        return message


def _name(task: pb.Call.Task, task_id: str, agent_id: str) -> None:
    task.task_id.value = task_id
    if agent_id:
        task.agent_id.value = agent_id
