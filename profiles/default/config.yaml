cores: all
rerun-incomplete: true
show-failed-logs: true
# Each rule carries a hash of its code as a parameter, so a reinstall alone reruns nothing.
rerun-triggers: [mtime, params, input]
# Solving for the best job order takes longer than these jobs do.
scheduler: greedy
