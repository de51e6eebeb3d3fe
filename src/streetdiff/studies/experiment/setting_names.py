"""The settings that an experiment varies, in words."""

from streetdiff.studies.experiment.run import AS_GIVEN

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
