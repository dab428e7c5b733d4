cores: all
rerun-incomplete: true
show-failed-logs: true
# Each rule carries a hash of its code as a parameter, so a reinstall alone reruns nothing.
rerun-triggers: [mtime, params, input]
# Solving for the best job order takes longer than these jobs do.
scheduler: greedy
# Progress and errors, without each job's long list of files. To see the lists, add --quiet host.
quiet: [rules]
