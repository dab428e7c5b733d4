"""The README's account of the two studies, for a reader who knows none of our terms."""

import pandas as pd

from docs.refresh.blocks import markdown
from reshift.report import headlines
from reshift.report.findings import Results
from reshift.report.formatting import number
from reshift.report.sentences import tally

DATA = {
    "digits": "Handwritten digits, our networks",
    "cifar10-ferrer": "CIFAR-10, Ferrer's networks",
    "cifar100-ferrer": "CIFAR-100, Ferrer's networks",
    "retinopathy": "Retinopathy, the authors' network",
}


def thesis(findings: Results) -> str:
    return f"""\
Heiser's 2018 thesis corrects a classifier's probabilities after the data change, given only the new **class
shares** (how common each class now is). Its method, **BGA**, moves the probabilities as little as it can until they
average to those shares. **PPA**, the textbook correction, multiplies them by new share over old share. We repeat
its experiment on {headlines.datasets(findings)} real datasets, though not on its own OpenML runs. A **case** is one
model on one artificially changed test set, and a **gain** is how far the probabilities' squared error falls.

{markdown(headlines.main_findings(findings))}

“Inconclusive” means that the data allow both answers. A **reading** is one way to settle what the thesis leaves open.
The last column puts the same tests to the results that the author published a year later, with a variant of PPA.
{headlines.on_sound_rows(findings)}"""


def study_of_2020(findings: Results) -> str:
    claims = findings.table("label_shift/claims")
    rows = []
    for (dataset, shift), parts in claims.groupby(["dataset", "shift"], sort=False):
        main = parts[parts["claim"].str.startswith("L1-")].iloc[0]
        twins = claims.loc[claims["dataset"] == dataset, "shift"].nunique() > 1
        drawn = ", shifted as their code does" if shift.endswith("-as-coded") else ", shifted as they describe"
        rows.append(
            {
                "Data": DATA.get(dataset, dataset) + (drawn if twins else ""),
                "Its error, against the best rival's": f"{number(main['estimate'], 2)} times",
                "Verdict": main["verdict"],
            }
        )
    return f"""\
Alexandari, Kundaje and Shrikumar (2020) estimate the new class shares from unlabelled rows. They say that maximum
likelihood, on recalibrated probabilities, does this better than its rivals, which invert the classifier's confusion
matrix.

{markdown(pd.DataFrame(rows))}

We test six of their claims on each row's data: {tally(claims).replace("parts", "tests")}"""
