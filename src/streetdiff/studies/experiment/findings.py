"""What an experiment found, and its settings, in words."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.inference.claims import CONTRADICTED, HOLDS
from streetdiff.report.wording import counted
from streetdiff.results.result import Result
from streetdiff.studies.experiment import AS_GIVEN, EXPERIMENT_EFFECTS, MEAN_RATES, SURVIVAL
from streetdiff.studies.experiment.survival import NOT_SHOWN, OUTCOMES

_MOST_CLAIMS = 3  # that a sentence spells out
_KINDS = {
    "difference": "that a pair differs",
    "extreme": "on the most or least alike",
    "order": "on the order of pairs",
    "group": "on groups",
    "effect": "on your own data",
}
_QUESTIONS = {
    "tune": "Which settings suit the models?",
    "layers": "How many layers does the model need?",
    "learning-curve": "How many tiles does the model need?",
    "features": "What does the model need to see?",
    "sensitivity": "Do the findings depend on the settings?",
}

# What each is called, and a value of it.
_WORDS = {
    "training_tiles": ("Tiles of each place to learn from", "{} tiles to learn from"),
    "layers": ("Layers of the neural network", "{} layers"),
    "width": ("Width of the layers", "a width of {}"),
    "epochs": ("Passes of training (epochs)", "{} epochs"),
    "learning_rate": ("Learning speed", "a learning speed of {}"),
    "rounds": ("Rounds of the graph kernel", "{} rounds"),
    "inputs": ("What is seen of a junction", "{} as inputs"),
    "seed": ("Random seed", "random seed {}"),
    "grids": ("Positions of the grid", "{} grid positions"),
    "grid_offset": ("Shift of the grid", "the grid moved by {} of a tile"),
    "tile_size": ("Tile size", "tiles of {} m"),
    "clean": ("Cleaning", "{}"),
}
_NAMED_VALUES = {
    ("clean", "none"): "no cleaning",
    ("clean", "basic"): "basic cleaning",
    ("clean", "merge"): "close junctions merged",
    ("inputs", "coordinates"): "junctions' positions as inputs",
    ("inputs", "constant"): "no inputs but the links",
    ("inputs", "degree"): "junctions' street counts as inputs",
    ("inputs", "turned"): "randomly turned positions as inputs",
    ("grid_offset", "0"): "the grid not moved",
    ("grids", "1"): "1 grid position",
    ("layers", "1"): "1 layer",
    ("rounds", "1"): "1 round",
    ("epochs", "1"): "1 epoch",
}


def title(result: Result) -> str:
    return f"Experiment: {_QUESTIONS[result.record.experiment or '']}"


def findings(result: Result) -> Iterator[str]:
    survival = SURVIVAL.of(result)
    for model, rows in (
        MEAN_RATES.of(result).dropna(subset="mean_rate").groupby("model", sort=False)
    ):
        if SURVIVAL.is_in(result):
            yield from _survival(model, survival[survival["model"] == model])
        yield _span(model, rows)
    yield from _effects(result)


def _effects(result: Result) -> Iterator[str]:
    """Under how many settings each is found. Effects rest on distances, so one model's serve."""
    table = EXPERIMENT_EFFECTS.of(result).dropna(subset="p")
    for name, rows in table[table["model"].isin(table["model"][:1])].groupby("name", sort=False):
        low, high = (f"{share:.1%}" for share in rows["share"].agg(["min", "max"]))
        yield (
            f"An effect of {name} is found under {rows['is_clear'].sum() or 'none'} of the "
            f"{counted(len(rows), 'setting')}, the given one included. Its share runs from {low} "
            f"to {high}."
        )


def lead(result: Result) -> str:
    """Of the first model."""
    table = MEAN_RATES.of(result).dropna(subset="mean_rate")
    if table.empty:
        return "No setting gave a rate."
    model = table["model"].iloc[0]
    claims = SURVIVAL.of(result)
    claims = claims[claims["model"] == model]
    if not (settings := int(claims[list(OUTCOMES)].head(1).sum(axis=None))):
        return next(findings(result))
    held, contradicted = (claims[HOLDS] == settings).sum(), (claims[CONTRADICTED] > 0).sum()
    whose = f" of {model}" * (len(result.models) > 1)
    tried = f"{counted(settings, 'other setting')} tried"
    if len(claims) == held:
        return f"Every finding{whose} holds under the {tried}."
    return (
        f"Of {counted(len(claims), 'finding')}{whose}, {held:,} held throughout the {tried}, and "
        f"{contradicted or 'none'} {'were' if contradicted > 1 else 'was'} contradicted."
    )


def _span(model: str, rows: pd.DataFrame) -> str:
    varied = rows[rows["setting"] != AS_GIVEN].sort_values("mean_rate")
    if varied.empty:
        return f"{model} has a mean rate of {rows['mean_rate'].iloc[0]:.2f}."
    (low, at_low), (high, at_high) = (
        (f"{row.mean_rate:.2f}", in_words(row.setting, row.value))
        for row in varied.iloc[[0, -1]].itertuples()
    )
    if low == high:
        where = f"with {at_low}" if len(varied) == 1 else f"under all {len(varied)} settings"
        return f"The mean rate of {model} is {low} {where}."
    return (
        f"The mean rate of {model} runs from {low}, with {at_low}, to {high}, with {at_high}. "
        "The settings were not tested against each other, so none is shown to be best."
    )


def _survival(model: str, claims: pd.DataFrame) -> Iterator[str]:
    if claims.empty:
        yield f"As given, {model} finds no difference, so there is no finding to survive."
        return
    settings = int(claims[list(OUTCOMES)].iloc[0].sum())
    if not settings:
        return
    always = claims[HOLDS] == settings
    shares = ", ".join(
        f"{holds.sum():,} of {len(holds):,} {_KINDS[kind]}"
        for kind, holds in always.groupby(claims["kind"], sort=False)
    )
    yield (
        f"Findings of {model} that hold under all {counted(settings, 'other setting')}: {shares}."
        + (" None is contradicted." if not claims[CONTRADICTED].any() else "")
    )
    is_contradicted = claims[CONTRADICTED] > 0
    for outcome, rows, heading in (
        (CONTRADICTED, claims[is_contradicted], "Contradicted"),
        (NOT_SHOWN, claims[~always & ~is_contradicted], "Not shown in some settings"),
    ):
        worst = rows.nlargest(_MOST_CLAIMS, outcome)
        if len(worst):
            listed = " ".join(
                f"{row['claim']} (in {row[outcome]} of the {settings})."
                for _, row in worst.iterrows()
            )
            more = len(rows) - len(worst)
            yield f"{heading}: {listed}" + f" The table of findings has {more:,} more." * bool(more)


def name_of(setting: str) -> str:
    return _WORDS[setting][0]


def in_words(setting: str, value: str) -> str:
    """It follows "with". Either may be a list, as "layers, width" and "2, 64"."""
    if setting == AS_GIVEN:
        return "the settings as given"
    return " and ".join(
        _NAMED_VALUES.get((name, one)) or _WORDS[name][1].format(one)
        for name, one in zip(setting.split(", "), value.split(", "), strict=True)
    )


def listed_in_words(settings: str) -> str:
    """Of a list such as "grids 2; clean none"."""
    return "; ".join(in_words(*one.split(" ", 1)) for one in settings.split("; ") if one)
