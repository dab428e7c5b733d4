rule check_openml:
    """Try each of OpenML's routes once, and say which work."""
    localrule: True
    log:
        OUT / "logs/check_openml.log",
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_openml.py"
