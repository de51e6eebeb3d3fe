"""All ten models beside the paper, and what each difference between the protocols does."""

from common import PRECUT, SAMPLE_CITIES, TILES30, agreement_with_paper, run_chosen, timed

import streetdiff as sd
from streetdiff.models import MODULE_OF as MODELS

MAIN = ("morphology", "edgecnn")
OTHERS = [model for model in MODELS if model not in MAIN]
PAPER_SETTINGS = {
    "standard protocol": {},
    "all tiles": {"all_tiles": True},
    "built-up area": {"area": "urban"},
    "whole square": {"area": "square"},
    "degree tiles": {"degrees": True, "area": "urban"},
    "random split": {"split": "random", "all_folds": True},
    "one 80/20 split": {"split": "random"},
    "plain accuracy, unweighted": {"balanced": False},
}


def on_tiles30(models):
    for model in models:
        seconds, result = timed(sd.compare, TILES30, model=model, **PRECUT)
        spearman, pairs = agreement_with_paper(result.matrix)
        mean = result.rates.rate.mean()
        print(
            f"{model}: mean {mean:.3f}, Spearman {spearman:.2f} on {pairs}, {seconds:.0f} s",
            flush=True,
        )


def on_samples(name, **options):
    seconds, result = timed(sd.compare, SAMPLE_CITIES, **options)
    rates = result.rates
    print(
        f"{name}: mean {rates.rate.mean():.3f} ({rates.rate.min():.2f} to {rates.rate.max():.2f}), "
        f"half-width {(rates.high - rates.low).median() / 2:.3f}, "
        f"{rates.rate.isna().sum()} collapsed, "
        f"{rates.note.str.startswith('one verdict').sum()} one-sided, {seconds:.0f} s",
        flush=True,
    )


def tiles30():
    on_tiles30(MAIN)


def tiles30_others():
    on_tiles30(OTHERS)


def samples():
    for model in MODELS:
        on_samples(model, model=model)


def collapses():
    for protocol in ("paper", "standard"):
        for seed in range(3):
            on_samples(f"{protocol}, seed {seed}", model="edgecnn", protocol=protocol, seed=seed)


def precision():
    for name in ("float32", "bfloat16"):
        on_samples(name, model="edgecnn", split="random", precision=name)


def protocols():
    for name, options in (PAPER_SETTINGS | {"paper's protocol": {"protocol": "paper"}}).items():
        on_samples(f"morphology, {name}", model="morphology", **options)
    on_samples("wl, paper's protocol", model="wl", protocol="paper")
    # Against one 80/20 split, which costs a fifth of five folds.
    paper = {"protocol": "paper"}
    for name, options in {
        "paper's protocol": paper,
        "but joint": paper | {"training": "joint"},
        "but joint, at the recipe's own rate": paper
        | {"training": "joint", "learning_rate": 0.002},
        "but joint, on metric tiles": paper
        | {"training": "joint", "degrees": False, "all_tiles": True},
        "but joint, balanced": paper | {"training": "joint", "balanced": True},
        "but joint, in block folds": paper | {"training": "joint", "split": "blocks"},
    }.items():
        on_samples(f"edgecnn, {name}", **options)


if __name__ == "__main__":
    run_chosen(tiles30, tiles30_others, samples, collapses, precision, protocols)
