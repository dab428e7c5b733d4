THEORY = [*rules.compute_tables.output, *rules.draw_theory.output]
SHOWN["thesis"] = [
    *rules.judge_thesis.output,
    *rules.gather_points.output,
    *rules.rank_adjusters.output,
    *rules.draw_leaderboard.output,
    *rules.explain_thesis.output,
    *rules.draw_harm.output,
    *rules.draw_filters.output,
    *([] if SETTINGS.on_own_data_alone else THEORY),
    *rules.draw_thesis.output,
    *rules.draw_choices.output,
    *rules.draw_for_phones.output,
    *PAIR_FIGURES,
]
LATEX += ["claims"]
if SETTINGS.runs("thesis"):
    LATEX += ["counts", "readings", *([] if SETTINGS.on_own_data_alone else ["table_3"])]


rule shifts:
    input:
        for_each_item(rules.shift_dataset.output.sets),


rule scores:
    input:
        rules.gather_points.output,


rule figures:
    input:
        rules.draw_theory.output,
        rules.draw_thesis.output,
        PAIR_FIGURES,


rule thesis:
    input:
        rules.scores.input,
        rules.judge_thesis.output,
        rules.compute_tables.output,
        rules.figures.input,
