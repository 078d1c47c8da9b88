"""CheckJob: tells an editor how the server reads a job, and all that is wrong with it."""

from kairos.api.messages import api, given, maybe
from kairos.core.teams.callers import Caller
from kairos.model.jobs.rendering import job_document
from kairos.model.jobs.review import review
from kairos.v1 import job_pb2


class Checks:
    async def check_job(self, request: api.CheckJobRequest, caller: Caller) -> api.CheckJobResponse:
        sent = given(request.job)
        job, faults, warnings = review(job_document(sent) if type(sent) is job_pb2.Job else sent)
        problems = [api.Problem(field=field, message=message) for field, message in faults]
        return api.CheckJobResponse(job=maybe(job), problems=problems, warnings=warnings)
