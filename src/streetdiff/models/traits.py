"""What a model declares about itself, so that nothing else need ask what class it is."""

from dataclasses import dataclass

from streetdiff.models.features import Encoder


@dataclass(frozen=True)
class Traits:
    """The defaults are those of a user's own model.

    Attributes:
        encoder: Makes its features, which models with the same encoder share. None where only
            the model's own `encode` is known.
        is_cached: Whether the model's repr and streetdiff's version decide its fits.
        libraries: Other distributions whose versions its fits depend on.
        extra: The extra that installs those.
        options: The options of `Learning` and `Evaluation` that it alone acts on.
        on_windows: Whether a study gives it described windows in place of encoded tiles.
        closed_form: Whether it is `ClosedForm`, and so needs no folds.
        many_classes: Whether one fit can tell more than two cities apart.
        tiles_per_second: About how many tiles it cross-validates in a second.
        device: Where it is asked to train, if it can use a GPU.
        paper_test_share: The share of tiles that the paper held out for it.
        paper_repeats: Whether the paper repeated that until every tile was tested.
    """

    encoder: Encoder | None = None
    is_cached: bool = False
    libraries: tuple[str, ...] = ()
    extra: str | None = None
    options: frozenset[str] = frozenset()
    on_windows: bool = False
    closed_form: bool = False
    many_classes: bool = False
    tiles_per_second: int = 5_000
    device: str = "cpu"
    paper_test_share: float = 0.2
    paper_repeats: bool = False

    @property
    def is_slow(self) -> bool:
        """Whether each single fit is worth a worker, and a cache entry, of its own."""
        return self.tiles_per_second < 100


def traits_of(model: object) -> Traits:
    """A model's declared traits or, where it declares none, the defaults."""
    declared = getattr(model, "traits", None)
    return declared if isinstance(declared, Traits) else Traits()
