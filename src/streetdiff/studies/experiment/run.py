"""The paper's experiments: the same study under several settings."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any, Unpack

import numpy as np
import pandas as pd

from streetdiff.cities.city import City
from streetdiff.cities.described import STORED_GRIDS
from streetdiff.cities.prepare import Preparation
from streetdiff.errors import InputError, check_choice, checked
from streetdiff.inference.likeness import rank_agreement
from streetdiff.inference.rates import rate_of
from streetdiff.inference.trials import Trial, score_pairs
from streetdiff.keywords import ExperimentName, FilePath, StudyOptions
from streetdiff.models.catalogue import ModelChoice, make_model
from streetdiff.models.interface import Model, traits_of
from streetdiff.notes import Note, Option
from streetdiff.progress import SILENT, Progress
from streetdiff.results.groupings import listed_columns
from streetdiff.results.result import Result
from streetdiff.results.schema import AGREEMENT, Schema
from streetdiff.settings import EXPERIMENTS, NODE_INPUTS, Learning, Settings, Tiling
from streetdiff.studies.common.draft import Draft, all_pairs, stacked
from streetdiff.studies.common.entries import CitiesLike
from streetdiff.studies.common.study import LEAST_TILES, Study
from streetdiff.studies.experiment import (
    AS_GIVEN,
    EXPERIMENT_EFFECTS,
    EXPERIMENT_RATES,
    MEAN_RATES,
    SURVIVAL,
)
from streetdiff.studies.experiment.survival import claims_of, survival
from streetdiff.studies.relate import EFFECTS
from streetdiff.studies.relate.columns import Asked, Columns
from streetdiff.studies.relate.effects import Effects
from streetdiff.studies.replication.run import replicate

_DEFAULT_MODELS = {"tune": ("edgecnn", "wl"), "layers": ("edgecnn",), "features": ("edgecnn", "wl")}
_SEARCH: dict[str, Sequence[Any]] = {
    "layers": (2, 3, 4),
    "width": (32, 64, 128),
    "epochs": (10, 20, 40),
    "learning_rate": (0.0003, 0.001, 0.003),
    "rounds": range(1, 6),
}
_VARIED: dict[str, dict[str, Sequence[Any]]] = {
    "layers": {"layers": range(1, 6)},
    "features": {"inputs": NODE_INPUTS},
}
_TRAINING_TILES = (10, 20, 40, 80, 160, 320, 640, 1280)
_NOTES = {
    "tune": Note(
        "tuned_rate_optimistic",
        "Each setting is scored on the same folds, so the best rate here is optimistic.",
        "To publish a tuned rate, tune on other cities than those that you compare.",
    ),
    "features": Note(
        "constant_inputs",
        "Where constant inputs leave a model with constant scores, it has no rate.",
    ),
}


@dataclass(frozen=True)
class _Variant:
    model: Model
    changes: Mapping[str, Any]  # options that differ from the study's own

    @property
    def setting(self) -> str:
        return ", ".join(self.changes) or AS_GIVEN

    @property
    def value(self) -> str:
        return ", ".join(
            f"{v:g}" if isinstance(v, float) else str(v) for v in self.changes.values()
        )


@dataclass(frozen=True)
class _Run:
    variant: _Variant
    trial: Trial  # one object for all variants that come to the same settings
    labels: Sequence[str]
    rates: pd.DataFrame


def experiment(
    name: ExperimentName,
    cities: CitiesLike = (),
    *,
    model: ModelChoice = None,
    search: Mapping[str, Sequence[float]] | None = None,
    indicators: FilePath | pd.DataFrame | None = None,
    group: str | Sequence[str] = (),
    control: str | Sequence[str] = (),
    cluster_by: str | None = None,
    progress: Progress = SILENT,
    **options: Unpack[StudyOptions],
) -> Result:
    """Rerun one of the paper's experiments: the same study under several settings.

    Args:
        name: "replication", "tune", "layers", "learning-curve", "features" or "sensitivity".
        cities: Two or more, in any form that `compare` takes. For "replication", three or more
            of the paper's, and by default "atlas:gawc30".
        search: For "tune", the values to try in every combination, such as `{"layers": [2, 3]}`.
            By default it changes one setting at a time.
        indicators: For "sensitivity", a table whose effects are tested under each setting too.
        group: Columns of groups to test in that way, as in `relate`.
        control: Columns to allow for in those tests, or "geography".
        cluster_by: What counts as one witness in them. Default: "country".
        model: A model's name, your own `Model`, or a list of them. Default: the experiment's.
        progress: Is told of each long step. By default nothing is shown.
        **options: The command line's options as keywords, such as `tile_size=500` or `seed=1`.

    Returns:
        A `Result` whose table "experiment" has a row per setting and model, and whose table
        "experiment_rates" has every pair. For "sensitivity", the table "survival" says of each
        finding under how many other settings it holds, and "experiment_effects" has any effects
        under each. "replication" has in their place the `rates`, and sets them beside the published
        ones: by model in the table "replication", and in "replication_pairs", "replication_cities"
        and "replication_claims".

    Raises:
        InputError: A city or an option cannot be used.
        IncompleteStudyError: Some cities or fits failed. Its `result` holds the rest.

    Examples:
        >>> result = sd.experiment("learning-curve", ["sample:auckland", "sample:bucaramanga"])
        >>> result.tables["experiment"]["setting"].unique().tolist()
        ['training_tiles', 'as given']
    """
    check_choice("experiment", name, EXPERIMENTS)
    if search and name != "tune":
        raise InputError.of(
            "search_without_tune", "{--try} belongs to the experiment tune.", "Drop it."
        )
    asked = Asked.of(group=group, control=control, cluster_by=cluster_by)
    has_tests = indicators is not None or bool(asked)
    if has_tests and name != "sensitivity":
        raise InputError.of(
            "tests_without_sensitivity",
            "Only the experiment sensitivity tests your own data.",
            "Use that, or drop {--indicators}, {--group}, {--control} and {--cluster-by}.",
        )
    search = None if search is None else _checked_search(search)
    if options.get("distance_only"):
        raise InputError.of(
            "experiment_without_rates",
            "An experiment varies how rates are made.",
            "Drop {--distance-only}.",
        )
    defaults: dict[str, Any] = {"distance_only": False}  # whatever a saved result had
    if name == "replication":
        return replicate(cities, model, options, progress, defaults)
    defaults |= {"all_folds": True, "test_share": 0.2} if name == "tune" else {}
    study = Study(cities, model or _DEFAULT_MODELS.get(name), options, progress, defaults=defaults)
    _check_models(name, study.models)
    for option in search or ():
        if not any(option in traits_of(model).options for model in study.models):
            raise InputError.of(
                "unknown_setting",
                "No model here has the setting {option}.",
                "Drop it from {--try}.",
                option=option,
            )
    study.prepare(2, LEAST_TILES)
    study.check_comparable()
    effects = None
    if has_tests:
        record = study.record("experiment")
        effects = Effects(
            record, Columns.of(asked, listed_columns(record), indicators, pd.DataFrame())
        )
    variants = [
        _Variant(m, changes) for m in study.models for changes in _changes(name, m, study, search)
    ]
    runs = _run(study, variants)
    rates = pd.concat([run.rates for run in runs], ignore_index=True)
    if name in _NOTES:
        study.add_note(_NOTES[name])
    draft = Draft(study)
    draft.tables |= {
        MEAN_RATES: _summary(rates),
        EXPERIMENT_RATES: rates.drop(columns=["roughness", "p_value", "failure"]),
    }
    if name == "sensitivity":
        draft.tables |= _survival(runs, effects)
    if len(study.models) > 1 and len(study.cities) > 2:
        draft.tables[AGREEMENT] = rank_agreement(rates[rates["as_given"]])
    return draft.result("experiment", experiment=name)


def _checked_search(search: Mapping[str, Any]) -> dict[str, list[float]]:
    """Refuse a bad value now, and not after the cities are prepared."""
    tried = {}
    for option, values in checked(Option("search"), search, Mapping).items():  # type: ignore[type-abstract]
        check_choice("setting to try", option, _SEARCH)
        if isinstance(values, str) or not isinstance(values, Collection) or not len(values):
            raise InputError.of(
                "no_values_to_try",
                "{--try} needs a list of values for {option}, not {values}.",
                option=option,
                values=f"{values!r:.80}",
            )
        tried[option] = [getattr(Learning(**{option: value}), option) for value in values]
    return tried


def _check_models(name: str, models: Sequence[Model]) -> None:
    if name in _VARIED and not any(_VARIED[name].keys() & traits_of(m).options for m in models):
        raise InputError.of(
            "needs_neural_model",
            "The experiment {name} needs a neural model, such as {--model:edgecnn}.",
            name=name,
        )
    fixed = [model.name for model in models if not _SEARCH.keys() & traits_of(model).options]
    if name == "tune" and fixed:
        raise InputError(f"{fixed[0]} has no settings to tune. Choose a neural model or wl.")


def _taken_by(model: Model, choices: Mapping[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    return {name: values for name, values in choices.items() if name in traits_of(model).options}


def _changes(
    name: str, model: Model, study: Study, search: Mapping[str, Sequence[Any]] | None
) -> Iterator[dict[str, Any]]:
    choices: dict[str, Sequence[Any]] = {}
    if name == "tune":
        choices = _taken_by(model, _SEARCH)
        if chosen := {key: values for key, values in (search or {}).items() if key in choices}:
            yield from (
                dict(zip(chosen, values, strict=True)) for values in product(*chosen.values())
            )
            choices = {}
    elif name == "learning-curve":
        largest = max(len(city.tiles) for city in study.cities)
        choices = {"training_tiles": [count for count in _TRAINING_TILES if count < 0.8 * largest]}
    elif name == "sensitivity":
        choices = _incidental_choices(model, study)
    else:
        choices = _taken_by(model, _VARIED[name])
    yield from ({option: value} for option, values in choices.items() for value in values)
    yield {}


def _incidental_choices(model: Model, study: Study) -> dict[str, Sequence[Any]]:
    """The settings that no finding should depend on, of those that this model has."""
    traits, evaluation = traits_of(model), study.settings.evaluation
    choices: dict[str, Sequence[Any]] = {}
    if not traits.closed_form or evaluation.test_share:
        choices["seed"] = [(evaluation.seed + step) % 2**32 for step in range(4)]
    if traits.on_windows and all(city.has_windows for city in study.cities):
        has_streets = all(city.has_streets for city in study.cities)
        choices["grids"] = (1, 2, 4, 8) if has_streets else (1, 2, STORED_GRIDS)
    if all(city.request and not city.facts.precut for city in study.cities):
        sizes_m = np.multiply(study.settings.tiling.tile_size, (0.5, 0.75, 1, 1.5))
        return choices | {
            "grid_offset": (0, 0.25, 0.5, 0.75),
            "tile_size": sizes_m.clip(100, 5000).tolist(),
            "clean": ("none", "basic", "merge"),
        }
    limit = "their size, grid and cleaning are not varied" if choices else "nothing can be varied"
    study.note(
        "tiles_not_varied",
        "The tiles came already cut, so for {model} {limit}.",
        model=model.name,
        limit=limit,
    )
    return choices


def _settings_with(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    groups = {
        name: replace(group, **{k: v for k, v in changes.items() if hasattr(group, k)})
        for name in ("tiling", "evaluation", "learning")
        for group in [getattr(settings, name)]
    }
    return replace(settings, **groups)


def _cut_again(study: Study, tilings: Sequence[Tiling]) -> Iterator[tuple[Tiling, list[City]]]:
    requests = [replace(city.request, label=city.label) for city in study.cities if city.request]
    outcomes = iter(Preparation(tilings, study.workers).run(requests))
    for tiling in tilings:
        cities = [
            city
            for city in islice(outcomes, len(requests))
            if isinstance(city, City) and len(city.tiles) >= LEAST_TILES
        ]
        if lost := {request.label for request in requests} - {city.label for city in cities}:
            study.note(
                "too_few_tiles_of_size",
                "Too few tiles of {tile_size:g} m, so left out there: {cities}.",
                tile_size=tiling.tile_size,
                cities=", ".join(sorted(lost)),
            )
        yield tiling, study.with_attributes(cities)


def _run(study: Study, variants: Sequence[_Variant]) -> list[_Run]:
    """Variants that come to the same settings share one trial."""
    cities = {study.settings.tiling: study.cities}
    each_settings = [_settings_with(study.settings, variant.changes) for variant in variants]
    if tilings := dict.fromkeys(one.tiling for one in each_settings if one.tiling not in cities):
        cities.update(_cut_again(study, list(tilings)))
    trials: dict[Any, Trial] = {}
    keys = []
    for variant, settings in zip(variants, each_settings, strict=True):
        most = variant.changes.get("training_tiles")
        model = (
            make_model(variant.model.name, settings)
            if traits_of(variant.model).is_cached
            else variant.model
        )
        keys.append((model.name, settings.tiling, settings.evaluation, settings.learning, most))
        sides = study.sides_of(cities[settings.tiling], settings.evaluation.grids, model)
        trials[keys[-1]] = Trial(model, settings.evaluation, sides, all_pairs(sides), most)
    with study.timing("train"):
        found = score_pairs(
            list(trials.values()), study.workers, study.settings.execution.scheduler
        )
    scores = dict(zip(trials, found, strict=True))
    runs = []
    for variant, key in zip(variants, keys, strict=True):
        labels = [city.label for city in cities[key[1]]]
        rates = pd.DataFrame(
            {
                "setting": variant.setting,
                "value": variant.value,
                "as_given": not variant.changes,
                "model": variant.model.name,
                "city_a": labels[a],
                "city_b": labels[b],
                **rate_of(of_pair, trials[key].evaluation),
                "roughness": np.mean(of_pair.roughness) if of_pair.roughness else np.nan,
            }
            for (a, b), of_pair in scores[key].items()
        )
        if len(rates):
            runs.append(_Run(variant, trials[key], labels, rates))
    return runs


def _survival(runs: Sequence[_Run], effects: Effects | None) -> dict[Schema, pd.DataFrame]:
    """For each model, its findings as given against those of the variants that differ from that."""
    tables, by_setting = {}, []
    for given in (run for run in runs if not run.variant.changes):
        model = given.variant.model
        others = [
            run for run in runs if run.variant.model is model and run.trial is not given.trial
        ]
        claims = [claims_of(run.trial, run.labels, run.rates, effects) for run in (given, *others)]
        names = [f"{run.variant.setting} {run.variant.value}" for run in others]
        tables[model.name] = survival(claims[0], dict(zip(names, claims[1:], strict=True)))
        by_setting += [
            its.effects.assign(
                model=model.name, setting=run.variant.setting, value=run.variant.value
            )
            for run, its in zip((given, *others), claims, strict=True)
        ]
    table = stacked(tables, "model")
    if effects is None:
        return {SURVIVAL: table}
    return {
        SURVIVAL: table,
        EXPERIMENT_EFFECTS: pd.concat(by_setting, ignore_index=True),
        EFFECTS: by_setting[0].drop(columns=["model", "setting", "value"]),
        **effects.columns.tables,
    }


def _summary(rates: pd.DataFrame) -> pd.DataFrame:
    pair = ["model", "city_a", "city_b"]
    given = rates[rates["as_given"]].set_index(pair)["rate"].rename("given")
    shift = (rates["rate"] - rates.join(given, on=pair)["given"]).abs()
    grouped = rates.assign(shift=shift, failed=rates["rate"].isna()).groupby(
        ["model", "setting", "value"], sort=False
    )
    table = grouped.agg(
        mean_rate=("rate", "mean"),
        lowest=("rate", "min"),
        highest=("rate", "max"),
        mean_shift=("shift", "mean"),
        pairs=("rate", "count"),
        failed=("failed", "sum"),
        roughness=("roughness", "mean"),
    )
    return table.reset_index()
