"""Plans the Slurm jobs that runs still need, and submits them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from benczechmark.backends.identity import describe_model
from benczechmark.backends.kernel_downloads import fetch_kernels
from benczechmark.backends.model_names import adapter_base, split_revision, transformers_arguments
from benczechmark.catalogue.options import RunOptions
from benczechmark.cluster import scheduler
from benczechmark.cluster.serving import Service
from benczechmark.evaluation.checkpoints import expand
from benczechmark.evaluation.loading import prepare_chosen
from benczechmark.evaluation.planner import Planner
from benczechmark.evaluation.signing import task_info
from benczechmark.evaluation.subjects import model_name
from benczechmark.evaluation.task_data import HUB, SAMPLE, choose_data
from benczechmark.leaderboard.eligibility import announce
from benczechmark.runs.folder import RunFolder, folder_name
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError, some
from benczechmark.utils.model_cache import cached_snapshot, with_fetched
from benczechmark.utils.notes import duration, say
from benczechmark.utils.secrets import secrets_among

_SERVED_BACKEND = "local-completions"
# The parts of a signature that take the loaded model, and that each job checks.
_LEFT_TO_JOBS = {"precision", "window", "bos", "chat_template", "choices", "generation"}


class Submission:
    """An array job for each model and a final one that ranks. Making it checks everything."""

    def __init__(
        self,
        models: Sequence[str],
        options: RunOptions,
        profile: scheduler.Profile,
        out: Path,
        may_lack_slurm: bool,
    ) -> None:
        models = expand(models)
        self._data, self._profile = choose_data(options.data), profile
        _require_usable(models, options, self._data, out)
        if profile.serve:
            _require_servable(models, options, may_lack_slurm)
        self._may_download = not may_lack_slurm
        self._tasks, _ = prepare_chosen(options, self._data, graded_here=False)
        self._infos = [task_info(task) for task in self._tasks]
        self._effort = options.chosen_effort
        self._planner = Planner(self._tasks, options.limit, profile.jobs, self._effort)
        counts = (len(self._planner.rows(task)) for task in self._tasks)
        say(announce(list(zip(self._infos, counts, strict=True)), self._effort))
        official = any(task.settings.official for task in self._tasks)
        # A job has its own environment, so what this one decided is spelt out.
        fork = self._tasks[0].settings.fork if official else None
        self._options = replace(options, data=self._data, official=official or None, fork=fork)
        self._queue = scheduler.queued_if_known if may_lack_slurm else scheduler.queued
        self._names = {model: model_name(model, options.model_arguments) for model in models}
        self._runs = {m: RunFolder(out / folder_name(name)) for m, name in self._names.items()}
        paths = [str(run.path) for run in self._runs.values()]
        if len(set(paths)) < len(paths):
            raise UserError(
                f"Two of {some(self._runs)} would share a folder. Submit them with different --out."
            )
        self._arrays: dict[str, scheduler.Job] = {}
        self._jobs: dict[str, list[int]] = {}
        self._waiting: list[str] = []
        plan = digest([[self._plan(model) for model in self._runs], sorted(paths)])
        self._mark = out / scheduler.LOGS / f"merged-{plan}"
        merge = [
            *scheduler.PROGRAM,
            "merge",
            f"--report={out}",
            *(["--official"] if official else []),
        ]
        self._final = scheduler.final_job(profile, out, plan, [*merge, *paths], self._mark)
        self._old_finals = [job for job in self._queue(scheduler.job_name(out)) if job.plan == plan]

    @property
    def is_empty(self) -> bool:
        return not self._arrays and (self._mark.exists() or bool(self._old_finals))

    @property
    def scripts(self) -> list[str]:
        return [job.script for job in (*self._arrays.values(), self._final)]

    def hours(self, card: str | None) -> Iterator[str]:
        """Yields a note on each model, with the time of each job's whole share."""
        from benczechmark.evaluation.forecast import DEFAULT_CARD, Forecast

        card, shares = card or DEFAULT_CARD, self._planner.costs / self._planner.costs.sum()
        for model, jobs in self._jobs.items():
            try:
                forecast = Forecast(model, self._options, self._tasks, self._data)
            except UserError as error:
                yield f"{self._names[model]}: the time is not known. {error}"
                continue
            seconds = forecast.cost(self._effort).work / forecast.rate_of(card)
            times = ", ".join(duration(seconds * shares[job]) for job in jobs)
            yield f"{self._names[model]}: the jobs take about {times} on one {card}, after loading."

    def submit(self) -> Iterator[str]:
        """Yields a note on each job as it is submitted."""
        self._mark.unlink(missing_ok=True)
        scheduler.cancel(self._old_finals)
        for model, job in self._arrays.items():
            self._runs[model].create(self._names[model])
            self._waiting.append(job.submit(after=[]))
            yield f"Submitted array job {self._waiting[-1]} for {self._names[model]}."
        final = self._final.submit(after=self._waiting)
        yield f"Submitted job {final}, which merges and ranks at the end."

    def _plan(self, model: str) -> str:
        """Notes the jobs that a model needs, and returns a checksum of what they will do."""
        run, identity = self._runs[model], self._identity(model)
        self._require_same(run, identity)
        graded = {t.spec.name for t in self._tasks if t.spec.grader and t.settings.grade}
        protocols = [info.signature.protocol for info in self._infos]
        plan = digest([identity, protocols, self._planner.shares, self._effort, *sorted(graded)])
        queued = self._queue(scheduler.job_name(run.path))
        if any(job.plan != plan for job in queued):
            raise UserError(
                f"Jobs with other tasks or settings are queued for {run.path}: "
                f"{some(job.id for job in queued)}. Wait for them, or end them with scancel."
            )
        self._waiting += {job.id.partition("_")[0] for job in queued}
        busy = {int(job.id.partition("_")[2]) for job in queued}
        todo = [job for job in self._planner.unfinished_jobs(run, graded) if job not in busy]
        say([f"{self._names[model]}: {len(todo)} jobs to submit, {len(busy)} queued."])
        if todo:
            self._jobs[model] = todo
            command = self._command(model, run)
            self._arrays[model] = scheduler.array_job(self._profile, run.path, plan, command, todo)
        return plan

    def _command(self, model: str, run: RunFolder) -> list[str]:
        model, options = f"./{model}" if model.startswith("-") else model, self._options
        if not self._profile.serve:
            return [*scheduler.PROGRAM, "run", model, *options.as_flags(), f"--out={run.path}"]
        name, arguments = self._served(model)
        source = with_fetched(arguments | {"pretrained": name}, self._data)["pretrained"]
        revision = f",revision='{arguments['revision']}'" if name != model else ""
        text, profile = f"{options.model_args}{revision}", self._profile
        service = Service(name, source, arguments, text, profile.gpus, profile.nodes)
        flags = replace(options, backend=_SERVED_BACKEND, model_args="").as_flags()
        return service.command([*scheduler.PROGRAM, "run", name, *flags, f"--out={run.path}"])

    def _served(self, model: str) -> tuple[str, dict[str, Any]]:
        """The name that the job's server gives the model, and the arguments with its revision."""
        name, revision = split_revision(model)
        return name, self._options.model_arguments | ({"revision": revision} if revision else {})

    def _identity(self, model: str) -> dict[str, str]:
        """The model's revisions, as a job will find them with no network."""
        backend, given = self._options.backend, self._options.model_arguments
        if self._profile.serve:
            model, given = self._served(model)
            backend, given = _SERVED_BACKEND, given | {"base_url": "http://127.0.0.1"}
        specs = [task.spec for task in self._tasks]
        if backend or "base_url" in given or any(spec.medium for spec in specs):
            # Importing a model type takes seconds, and spares a queue of jobs that it would refuse.
            from benczechmark.evaluation.models import model_type_for

            found = model_type_for(backend, given, specs).arguments_for(model, given, self._data)
        else:
            name, revision = split_revision(model)
            revised = {"revision": revision} if revision else {}
            found = with_fetched(transformers_arguments(name) | given | revised, self._data)
        # A served model needs at most its tokenizer here.
        needed = str(found.get("pretrained") or found.get("tokenizer") or ".")
        folder = (
            Path(needed)
            if Path(needed).exists()
            else cached_snapshot(needed, found, found.get("cache_dir"))
        )
        if not folder:
            data, revision = "DIR" if self._data == SAMPLE else self._data, found.get("revision")
            raise UserError(
                f"{needed} is neither a folder nor downloaded. Run `benczechmark fetch --data "
                f"{data} --model {needed}{f'@{revision}' if revision else ''}`."
            )
        if self._may_download and backend in (None, "hf", "hf-prefix") and "pretrained" in found:
            fetch_kernels(folder)
        return describe_model(found)

    def _require_same(self, run: RunFolder, identity: dict[str, str]) -> None:
        run.require_protocols(self._infos)
        if (dtype := self._options.model_arguments.get("dtype", "auto")) != "auto":
            identity = identity | {"precision": dtype}
        unknown = _LEFT_TO_JOBS - identity.keys()
        for info in run.infos():
            stored = {key: fact for key, fact in info.signature.model.items() if key not in unknown}
            run.require_same(info.name, stored, identity)


def _require_servable(models: Sequence[str], options: RunOptions, is_dry_run: bool) -> None:
    if options.backend not in (None, "vllm") or "base_url" in options.model_arguments:
        raise UserError("--serve starts a vLLM server of its own. Remove --backend and base_url.")
    if adapters := [model for model in models if adapter_base(model)]:
        raise UserError(
            f"{adapters[0]} is an adapter, which --serve does not take. Merge it into its base "
            "model, or use --backend vllm on one node."
        )
    if not (is_dry_run or find_spec("vllm")):
        raise UserError("--serve needs vLLM beside this package. Install vllm and ray.")


def require_local_data(data: str) -> None:
    if data == HUB:
        raise UserError(
            "Jobs read a data folder. Run `benczechmark fetch --data DIR`, and add --data DIR."
        )


def _require_usable(models: Sequence[str], options: RunOptions, data: str, out: Path) -> None:
    require_local_data(data)
    given = {**options.all_arguments, **options.generation, "MODEL": " ".join(models)}
    if secrets := secrets_among(given):
        raise UserError(
            f"The argument {secrets[0]} holds a secret, which job scripts would store. "
            "Set OPENAI_API_KEY or HF_TOKEN in the environment instead."
        )
    if "\\" in str(out) or not str(out).isprintable():
        raise UserError(
            "Slurm cannot log to a path with a backslash or a line break. Change --out."
        )
