"""Bring `--attribute` into a study, in a way that describes its cities alike, or refuse it.

The values count in the rates and yardsticks of `morphology` and `pretrained`, the distance,
`contrast`, unusualness, resemblance and closest tiles, also for tiles that come cut. Districts'
profiles and the map of `change` stay of shape. Figures with attributes cannot be set against
figures without them, or with others. So the distance has no percentile among the atlas's, and
`similar` needs candidates by name.

Other models refuse the option, unless one of those runs beside them. So do the paper's protocol and
a random split.

Gaps come from the data and not from the streets, so they must not tell cities apart. They are
neither filled in nor thinned to match, since both assume that values are missing at random.

Placeholders count as missing, and a note names them: words such as `unknown` and `N/A`, a number of
nines such as -9999 that lies far from the others or alone is negative, and 0 or less as a `speed`,
`maxspeed`, `lanes` or `width`.

Each tile has a share of its length on which the value is known. Cities' gaps are alike if those
shares differ by at most 0.05, as a mean over their quantiles. So values that are missing everywhere
a little differ from values that are missing in whole districts. Where every city has classes for
90% of its length, this is judged for each level by itself.

- Where the gaps are alike, as when every city counts traffic on main roads only, the known values
  are used. Where those roads lie then counts too.
- Where they differ on some levels, values on those levels are left out in every city of the study,
  with a note.
- If under 5% of a city's length would then keep a value, the study is refused.
- A city that lacks the column, or has values on under 5% of its length, is refused.
- If one city's lowest value is 0 or -1, on over 5% of its length, and another has none so low, the
  study is refused, since it may stand for missing.
- So it is if one city has numbers and another text.
- So it is if two cities each have over 5% of their length in categories that the other lacks. If
  only one has, a note asks you to check the spelling. Case, spaces, `_` and `-` make no other
  category.

Gaps that are alike in amount and place can still hide different values, such as the lowest in one
city and the highest in another. No check can see that.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, group_sum
from streetdiff.cities.city import City
from streetdiff.descriptions.attributes import (
    HIGHWAY,
    LEVELS,
    AttributeUse,
    street_levels,
    value_properties,
)
from streetdiff.descriptions.shape import Shape
from streetdiff.errors import InputError
from streetdiff.models.interface import Model, traits_of
from streetdiff.notes import Note
from streetdiff.sources.attributes import Attributes
from streetdiff.sources.request import Request

LEAST_KNOWN = 0.05  # of a city's length
_MOST_GAP = 0.05  # between cities' known shares, as a mean over the quantiles of their tiles
_LEAST_CLASSED = 0.9  # of each city's length, for gaps to be judged level by level
_MOST_UNSHARED = 0.05  # of a city's known length, in categories that another city lacks
_DOUBTFUL_NUMBERS = (-1, 0)
_LISTED_CATEGORIES = 4
_LEAST_RANGE = 1.25  # of numbers, as a ratio
_QUANTILES = np.linspace(0.005, 0.995, 100)


@dataclass(frozen=True)
class TileStreets:
    """The streets of a city's tiles."""

    attributes: Attributes
    tile: Array
    length_m: Array
    placeholders: Mapping[str, Sequence[str]]  # that its source had for missing values

    @classmethod
    def of(cls, city: City) -> Self:
        shape = Shape.of_tiles(city.tiles)
        tile = city.tiles.junction_tile[shape.ends[:, 0]]
        return cls(city.street_attributes(), tile, shape.length_m, city.facts.placeholders)

    def use_of(self, name: str) -> AttributeUse:
        """As this city alone would have it."""
        if name == HIGHWAY:
            return AttributeUse(name, "hierarchy")
        return AttributeUse(name, "category" if name in self.attributes.texts else "number")

    def is_known(self, use: AttributeUse) -> Array:
        return use.is_known(use.values(self.attributes))

    def placeholders_of(self, name: str) -> str:
        """What stood for this attribute's missing values, for a message. Empty if nothing did."""
        return " and ".join(map(repr, self.placeholders.get(name, ())))

    def known_share(self, use: AttributeUse) -> float:
        """Of the length."""
        if use.name not in self.attributes:
            return 0.0
        return float(self.length_m @ self.is_known(use) / max(self.length_m.sum(), 1))


def common_use(
    name: str,
    cities: Mapping[str, TileStreets],
    note: Callable[[Note], None],
    *,
    is_one_source: bool,
) -> AttributeUse:
    """The use of an attribute that every one of these cities, by label, has.

    The districts of one city have one source, and so one way of spelling.

    Raises:
        InputError: Its type, its gaps or its spelling would tell the cities apart.
    """
    uses = {streets.use_of(name): label for label, streets in cities.items()}
    if len(uses) > 1:
        kinds = {use.kind: label for use, label in uses.items()}
        raise InputError(
            f"{name!r} holds numbers in {kinds['number']} and text in {kinds['category']}, which "
            "alone would tell them apart. Write its values alike in every city."
        )
    use = next(iter(uses))
    if use.kind == "number" and not is_one_source:
        _check_no_stand_in(use, cities)
    use = _without_unlike_gaps(use, cities, note)
    if use.kind == "number":
        _note_narrow_range(use, cities, note)
    if use.kind != "category":
        return use
    shares = _category_shares(use, cities)
    if not is_one_source:
        _check_spelling(use, shares, note)
    return replace(use, categories=tuple(shares.mean(axis=1).nlargest(_LISTED_CATEGORIES).index))


def _check_no_stand_in(use: AttributeUse, cities: Mapping[str, TileStreets]) -> None:
    """Sources write 0 or -1 for a missing number, and either can also be a true one."""
    values = {label: use.values(streets.attributes) for label, streets in cities.items()}
    for number in _DOUBTFUL_NUMBERS:
        above = [label for label, own in values.items() if not (own <= number).any()]
        for label, streets in cities.items():
            share = np.average(values[label] == number, weights=streets.length_m)
            if above and share > _MOST_UNSHARED and not (values[label] < number).any():
                raise InputError(
                    f"{use.name!r} is {number} on {share:.0%} of the length of {label}, and never "
                    f"so low in {above[0]}. If {number} stands for missing, empty those cells. If "
                    f"it is a true value, write it as {number + 0.001}."
                )


def _without_unlike_gaps(
    use: AttributeUse, cities: Mapping[str, TileStreets], note: Callable[[Note], None]
) -> AttributeUse:
    """Leaves out, in every city, the levels of the hierarchy on which their gaps differ."""
    streets = list(cities.values())
    known = [of_city.is_known(use) for of_city in streets]
    classes = AttributeUse(HIGHWAY, "hierarchy")
    if use != classes and all(s.known_share(classes) >= _LEAST_CLASSED for s in streets):
        levels = [street_levels(of_city.attributes) for of_city in streets]
        left_out = tuple(
            title
            for level, title in enumerate(LEVELS)
            if _gap(streets, known, [of_city == level for of_city in levels]) > _MOST_GAP
        )
        if not left_out:
            return use
        narrowed = replace(use, left_out=left_out)
        if all(of_city.known_share(narrowed) >= LEAST_KNOWN for of_city in streets):
            note(
                Note(
                    "unlike_gaps_left_out",
                    "The cities' gaps in {name!r} differ on some streets, so its values there are "
                    "left out in every city: {names}.",
                    name=use.name,
                    names="; ".join(left_out),
                )
            )
            return narrowed
    elif _gap(streets, known, [np.ones_like(is_known) for is_known in known]) <= _MOST_GAP:
        return use
    shares = pd.Series({label: of_city.known_share(use) for label, of_city in cities.items()})
    least, most = shares.sort_values().index[[0, -1]]
    marks = cities[least].placeholders_of(use.name)
    raise InputError.of(
        "unlike_gaps",
        "{name!r} is missing in different amounts or places: it is known on {least_share:.0%} of "
        "the length of {least}{marks}, and on {most_share:.0%} of that of {most}. The gaps alone "
        "would tell the cities apart.",
        "Fill them in, keep to ground that has values with {--boundary}, or leave this "
        "{--attribute} out.",
        name=use.name,
        least_share=shares[least],
        least=least,
        marks=marks and f", which has {marks} for missing",
        most_share=shares[most],
        most=most,
    )


def _gap(cities: list[TileStreets], known: list[Array], chosen: list[Array]) -> float:
    """How far the tiles' known shares lie apart, on the chosen streets of each city.

    For two cities it is the earth mover's distance, so it sees where gaps lie as well as their sum.
    """
    quantiles = []
    for streets, is_known, is_chosen in zip(cities, known, chosen, strict=True):
        length_m, size = streets.length_m * is_chosen, streets.tile.max() + 1
        total_m, known_m = (group_sum(streets.tile, length_m * w, size) for w in (1, is_known))
        if total_m.any():
            shares = known_m / np.maximum(total_m, 1e-9)
            quantiles.append(
                np.quantile(shares, _QUANTILES, weights=total_m, method="inverted_cdf")
            )
    return float(np.ptp(quantiles, axis=0).mean()) if quantiles else 0.0


def _category_shares(use: AttributeUse, cities: Mapping[str, TileStreets]) -> pd.DataFrame:
    """Of the known length, with a row per category and a column per city."""
    length_m = pd.DataFrame(
        {
            label: pd.Series(streets.length_m).groupby(use.values(streets.attributes)).sum()
            for label, streets in cities.items()
        }
    ).drop("", errors="ignore")
    return (length_m / length_m.sum()).fillna(0).sort_index()


def _check_spelling(use: AttributeUse, shares: pd.DataFrame, note: Callable[[Note], None]) -> None:
    unshared = shares.to_numpy().T @ (shares.to_numpy() == 0)  # of each city, that another lacks

    def lacking(at: int, other: int) -> str:
        text = shares.iloc[:, at].where(shares.iloc[:, other] == 0).idxmax()
        return f"{shares.columns[at]} has {text!r}, which {shares.columns[other]} lacks"

    mutual = np.minimum(unshared, unshared.T)
    if mutual.max() > _MOST_UNSHARED:
        one, other = divmod(int(mutual.argmax()), len(unshared))
        raise InputError.of(
            "unlike_categories",
            "The categories of {name!r} do not match: {one}, and {other}. Spelling alone could "
            "tell the cities apart.",
            "Give every city one set of categories, or leave this {--attribute} out.",
            name=use.name,
            one=lacking(one, other),
            other=lacking(other, one),
        )
    if unshared.max() > _MOST_UNSHARED:
        note(
            Note(
                "category_lacking",
                "In {name!r}, {lacking}. That counts as a difference, so check that it is not one "
                "of spelling.",
                name=use.name,
                lacking=lacking(*divmod(int(unshared.argmax()), len(unshared))),
            )
        )


def _note_narrow_range(
    use: AttributeUse, cities: Mapping[str, TileStreets], note: Callable[[Note], None]
) -> None:
    numbers = np.concatenate([use.values(streets.attributes) for streets in cities.values()])
    low, high = np.nanquantile(numbers, [0.05, 0.95])
    if low * high > 0 and max(low / high, high / low) < _LEAST_RANGE:
        note(
            Note(
                "narrow_range",
                "Most values of {name!r} lie between {low:g} and {high:g}. Numbers are compared by "
                "their ratios, so these hardly differ.",
                "Count them from a nearer zero, as an age in place of a year.",
                name=use.name,
                low=low,
                high=high,
            )
        )


def check_models(models: Sequence[Model], note: Callable[[Note], None]) -> None:
    """Refuse models of which none sees attributes, and say so where some do not."""
    blind = ", ".join(model.name for model in models if not traits_of(model).on_windows)
    if blind and not any(traits_of(model).on_windows for model in models):
        raise InputError.of(
            "models_ignore_attribute",
            "The rates of {blind} cannot use {--attribute} here.",
            "Use morphology, with the standard protocol and its blocks. Or leave the option out "
            "or, where a saved result brings it, give it empty.",
            blind=blind,
        )
    if blind:
        note(
            Note(
                "rates_of_shape_alone",
                "The rates of {blind} are from the streets' shape alone, without the attributes.",
                blind=blind,
            )
        )


def carrying(entry: City | Request, names: Sequence[str]) -> City | Request:
    """The entry or, for a loaded city that was read without these attributes, its request."""
    entry = _without_uses(entry) if isinstance(entry, City) else entry
    request = entry.request if isinstance(entry, City) else entry
    if request is None or set(names) <= {HIGHWAY, *request.reading.attribute}:
        return entry
    reading = replace(request.reading, attribute=tuple(names))
    return replace(request, label=entry.label, reading=reading)


def lack_in(city: City, names: Sequence[str]) -> InputError | None:
    """Why this city cannot serve one of the attributes, if it cannot."""
    if not names:
        return None
    streets = TileStreets.of(city)
    for name in names:
        if name not in streets.attributes and city.request is None:
            return InputError.of(
                "attribute_not_kept",
                "It was kept without {name!r}, and cannot be read again.",
                "Give its source in its place, or leave this {--attribute} out.",
                name=name,
            )
        if (share := streets.known_share(streets.use_of(name))) < LEAST_KNOWN:
            what = "a road class of OpenStreetMap's" if name == HIGHWAY else f"a value of {name!r}"
            if marks := streets.placeholders_of(name):
                what += f" other than {marks}"
            return InputError.of(
                "attribute_too_rare",
                "Only {share:.1%} of its streets' length has {what}, and {least_known:.0%} is "
                "needed.",
                "Give a source that has more, or leave this {--attribute} out.",
                share=share,
                what=what,
                least_known=LEAST_KNOWN,
            )
    return None


def using(cities: Sequence[City], names: Sequence[str], note: Callable[[Note], None]) -> list[City]:
    """The cities as described by these attributes, and by none from an earlier study."""
    cities = [_without_uses(city) for city in cities]
    if not names:
        return cities
    streets = {city.label: TileStreets.of(city) for city in cities}
    is_one_source = len({city.networks for city in cities}) == 1
    uses = tuple(common_use(name, streets, note, is_one_source=is_one_source) for name in names)
    return [_with_uses(city, streets[city.label], uses) for city in cities]


def _without_uses(city: City) -> City:
    if not city.facts.attribute_uses:
        return city
    columns = [name for use in city.facts.attribute_uses for name in use.properties]
    table = city.table.drop(columns=columns, errors="ignore")
    return replace(city.with_facts(attribute_uses=()), table=table)


def _with_uses(city: City, streets: TileStreets, uses: Sequence[AttributeUse]) -> City:
    table = city.table
    for use in uses:
        table = table.assign(**value_properties(city.tiles, use, use.values(streets.attributes)))
    return replace(city.with_facts(attribute_uses=uses), table=table)
