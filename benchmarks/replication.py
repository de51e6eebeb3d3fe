"""Every model beside the paper, and what each difference between the protocols does."""

import logging

from common import PAPER20, SAMPLE_CITIES, run_chosen, timed

import streetdiff as sd
from streetdiff.models import MODULE_OF as MODELS

PAPER = {"protocol": "paper"}
JOINT = PAPER | {"training": "joint"}


def report(name, seconds, result):
    rates, overall = result.rates, result.tables["replication"].iloc[0]
    outcomes = result.tables["replication_claims"]["outcome"]
    print(
        f"{name}: mean {overall['mean_rate']:.3f}, Spearman {overall['spearman']:.2f}, "
        f"half-width {(rates.high - rates.low).median() / 2:.3f}, "
        f"{rates.rate.isna().sum()} without a rate, "
        f"{rates.note.str.startswith('one verdict').sum()} one-sided, {seconds:.0f} s\n"
        f"    claims: {', '.join(outcomes)}",
        flush=True,
    )


def on_streets(name, **options):
    report(name, *timed(sd.experiment, "replication", PAPER20, **options))


def atlas():
    report("morphology on the atlas", *timed(sd.experiment, "replication"))


def every_model():
    """Under the paper's protocol, with one neural model for all cities."""
    for model in MODELS:
        on_streets(model, model=model, **(JOINT if MODELS[model] == "neural" else PAPER))


def protocols():
    for name, options in {
        "standard protocol": {},
        "the whole square": {"area": "square"},
        "degree tiles": {"degrees": True, "area": "urban"},
        "five random folds": {"split": "random", "all_folds": True},
        "one 80/20 split": {"split": "random"},
        "plain accuracy, unweighted": {"balanced": False},
    }.items():
        on_streets(f"morphology, {name}", **options)


def neural_protocols():
    for name, options in {
        "joint, on metric tiles": JOINT | {"degrees": False, "area": "square"},
        "joint, balanced": JOINT | {"balanced": True},
        "standard protocol": {},
        "a model per pair": PAPER,
    }.items():
        on_streets(f"edgecnn, {name}", model="edgecnn", **options)


def precision():
    for name in ("float32", "bfloat16"):
        seconds, result = timed(
            sd.compare, SAMPLE_CITIES, model="edgecnn", split="random", precision=name
        )
        print(f"{name}: mean {result.rates['rate'].mean():.3f}, {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run_chosen(atlas, every_model, protocols, neural_protocols, precision)
