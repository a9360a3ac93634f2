"""The words by which people know columns, in place of a file's codes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from riskcore.inputs.conditions import Condition
from riskcore.inputs.schema import Input
from riskcore.notices import Notice
from riskcore.sources.options import ReadOptions


@dataclass(frozen=True)
class Labels:
    """Gives a column's label when called with its name."""

    by_name: dict[str, str]

    @classmethod
    def of(cls, inputs: Mapping[str, Input], options: ReadOptions) -> "Labels":
        """Where two columns would read alike, each keeps its name beside its label."""
        given = {name: each.label or name for name, each in options.columns.items()}
        given |= {name: each.label or name for name, each in inputs.items()}
        uses = Counter(given.values())
        labels = {name: label for name, label in given.items() if label != name}
        alike = {name: f"{label} [{name}]" for name, label in labels.items() if uses[label] > 1}
        return cls(labels | alike)

    def __call__(self, name: str) -> str:
        return self.by_name.get(name, name)

    def condition(self, condition: Condition) -> Condition:
        """Gives a condition to be worded. It can no longer be applied to patients."""
        return replace(condition, column=self(condition.column))

    def notice(self, notice: Notice) -> Notice:
        """Puts the column's label in a notice, in place of its name."""
        if notice.column is None:
            return notice
        label = self(notice.column)
        values = dict(notice.values)
        if "condition" in values:  # it starts with its column
            values["condition"] = label + str(values["condition"]).removeprefix(notice.column)
        return replace(notice, column=label, values=values)
