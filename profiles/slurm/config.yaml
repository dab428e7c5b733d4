# Add your site's account and partition, here or with --default-resources.
executor: slurm
jobs: 100
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
# sacct needs an accounting database. The plugin turns to it by itself where squeue forgets jobs too soon.
slurm-status-command: squeue
