"""Every rule's script: hand the job to the stage that its parameters name."""

from reshift.pipeline.job import run_stage

job = snakemake  # noqa: F821 (Snakemake defines it)
run_stage(job.params.stage, dict(job.input.items()), dict(job.output.items()), job.log[0])
