"""Spreads the search of a corpus over a Slurm array."""

from collections.abc import Iterator, Sequence

from benczechmark.cluster import scheduler
from benczechmark.contamination.checking import Check
from benczechmark.utils.errors import UserError, some


class SearchJobs:
    """An array over the shares that are left, and a last job that writes the result."""

    def __init__(self, check: Check, arguments: Sequence[str], profile: scheduler.Profile) -> None:
        out, command = check.out.resolve(), [*scheduler.PROGRAM, "contamination", *arguments]
        left, self._place = check.unfinished_jobs(profile.jobs), out / "search"
        self._array = (
            scheduler.array_job(profile, self._place, check.key, command, left) if left else None
        )
        self._final = scheduler.final_job(
            profile, out, check.key, command, out / scheduler.LOGS / "done"
        )

    @property
    def scripts(self) -> list[str]:
        return [job.script for job in (self._array, self._final) if job]

    def submit(self) -> Iterator[str]:
        if queued := scheduler.queued(scheduler.job_name(self._place)):
            raise UserError(
                f"The jobs {some(job.id for job in queued)} are searching already. Wait for them."
            )
        waiting = [self._array.submit(after=[])] if self._array else []
        yield from (f"Submitted array job {job}." for job in waiting)
        yield f"Submitted job {self._final.submit(after=waiting)}, which writes the result."
