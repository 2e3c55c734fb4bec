"""Checking trees in LightGBM's text format. LightGBM trusts the text, and crashes or hangs on a damaged one."""

import re
from dataclasses import dataclass

import numpy as np

END = "end of trees\n"
WHOLE_MODEL = re.compile(
    r"tree\nversion=v\d\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n"
    r"max_feature_idx=(?P<last_feature>\d+)\nobjective=quantile\n"
    r"feature_names=(?P<names>\w+(?: \w+)*)\nfeature_infos=(?P<ranges>[!-<>-~]+(?: [!-<>-~]+)*)\n"
    r"tree_sizes=(?P<sizes>\d+(?: \d+)*)\n\n"
    rf"(?P<trees>[\w =.+\n-]+?){END}(?s:.*)\nend of parameters\n\npandas_categorical:(?:null|\[\])\n",
    re.ASCII,
)
INTEGERS = re.compile(r"(-?\d{1,10}( -?\d{1,10})*)?")
DECIMAL = r"-?\d+(\.\d+)?(e[+-]\d+)?"
# A split that only parts the missing values from the rest has an infinite threshold.
DECIMALS = re.compile(rf"(({DECIMAL}|-?inf)( ({DECIMAL}|-?inf))*)?")
SPLIT_LINES = {
    "split_feature": INTEGERS,
    "split_gain": DECIMALS,
    "threshold": DECIMALS,
    "decision_type": INTEGERS,
    "left_child": INTEGERS,
    "right_child": INTEGERS,
    "internal_value": DECIMALS,
    "internal_weight": DECIMALS,
    "internal_count": INTEGERS,
}
LINES = SPLIT_LINES | {
    "Tree": INTEGERS,
    "num_leaves": INTEGERS,
    "num_cat": INTEGERS,
    "leaf_value": DECIMALS,
    "leaf_weight": DECIMALS,
    "leaf_count": INTEGERS,
    "is_linear": re.compile("0"),
    "shrinkage": re.compile(DECIMAL),
}
CATEGORY_LINES = {"cat_boundaries": INTEGERS, "cat_threshold": INTEGERS}


def check(text: str, n_features: int) -> None:
    """Raises `ValueError` unless the text is a whole model of this many features."""
    model = WHOLE_MODEL.fullmatch(text)
    if model is None:
        raise ValueError("the adaptive model is cut or altered")
    _require(int(model["last_feature"]) == n_features - 1)
    _require(len(model["names"].split()) == n_features)
    _require(len(model["ranges"].split()) == n_features)
    trees = re.split(r"(?=Tree=)", model["trees"])
    sizes = [int(size) for size in model["sizes"].split()]
    _require([len(tree) for tree in trees] == [0, *sizes])
    for tree in trees[1:]:
        _Tree(_lines_of(tree)).check(n_features)


def trees_alone(text: str) -> str:
    """Without the notes on training that follow the trees, which prediction does not need."""
    return text.partition(END)[0] + END


def _require(is_sound: object) -> None:
    if not is_sound:
        raise ValueError("the adaptive model is altered")


def _lines_of(tree: str) -> dict[str, np.ndarray]:
    _require(tree.endswith("\n\n\n"))
    forms = LINES | CATEGORY_LINES
    lines = {}
    for line in tree.removesuffix("\n\n\n").split("\n"):
        name, equals, numbers = line.partition("=")
        _require(equals and name in forms and name not in lines)
        _require(forms[name].fullmatch(numbers))
        lines[name] = np.array(numbers.split(), float)
    _require(lines.keys() >= LINES.keys())
    return lines


@dataclass(frozen=True)
class _Tree:
    lines: dict[str, np.ndarray]

    def check(self, n_features: int) -> None:
        n_leaves = self.lines["num_leaves"].item()
        values = self.lines["leaf_value"]
        _require(len(values) == n_leaves >= 1)
        _require(np.isfinite(values).all())
        for name in SPLIT_LINES:
            _require(len(self.lines[name]) == n_leaves - 1)
        _require(np.isin(self.lines["split_feature"], range(n_features)).all())
        self._check_categories()
        if n_leaves > 1:
            _require(len(self.lines["leaf_weight"]) == n_leaves)
            _require(len(self.lines["leaf_count"]) == n_leaves)
            self._check_branches(len(values))

    def _check_branches(self, n_leaves: int) -> None:
        """Each leaf (a negative number) and each split but the root has one parent, which comes before it."""
        children = np.stack([self.lines["left_child"], self.lines["right_child"]])
        expected = [*range(-n_leaves, 0), *range(1, n_leaves - 1)]
        _require(sorted(children.flat) == expected)
        parents = np.arange(n_leaves - 1)
        _require(np.all((children < 0) | (children > parents)))

    def _check_categories(self) -> None:
        """The threshold of a split on categories is the number of a stretch of `cat_threshold`."""
        is_categorical = self.lines["decision_type"] % 2 == 1
        stretches = self.lines["threshold"][is_categorical]
        n_stretches = len(stretches)
        _require(self.lines["num_cat"].item() == n_stretches)
        _require(sorted(stretches) == list(range(n_stretches)))
        if n_stretches:
            _require(self.lines.keys() >= CATEGORY_LINES.keys())
            bounds = self.lines["cat_boundaries"]
            _require(len(bounds) == n_stretches + 1)
            _require(bounds[0] == 0 and np.all(np.diff(bounds) > 0))
            _require(bounds[-1] == len(self.lines["cat_threshold"]))
