"""CheckJob: tells an editor how the server reads a job, and all that is wrong with it."""

from kairos.api.messages import api, given
from kairos.model.jobs.rendering import job_document
from kairos.model.jobs.review import review
from kairos.v1 import api_pb2, job_pb2


class Checks:
    async def check_job(self, request: api_pb2.CheckJobRequest) -> api_pb2.CheckJobResponse:
        sent = given(request, "job")
        job, errors, warnings = review(job_document(sent) if type(sent) is job_pb2.Job else sent)
        problems = [
            api.Problem(field=each.field, message=str(each).removeprefix(f"{each.field}: "))
            for each in errors
        ]
        return api.CheckJobResponse(job=job, problems=problems, warnings=warnings)
