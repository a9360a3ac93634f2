"""`riskcore plan`"""

from typing import Annotated

from riskcore.cli import options
from riskcore.cli.numbers import count_option, number_option, share_option
from riskcore.cli.terminal import print_blocks, print_json


def plan(
    risk: Annotated[
        float,
        share_option(
            help="The share who have the event, such as 0.12 or 12%; with follow-up, by the horizon."
        ),
    ],
    parameters: Annotated[
        int | None,
        count_option(help="Of all candidate predictors. Leave it out to plan a validation alone."),
    ] = None,
    expected_auc: options.ExpectedAuc = None,
    expected_r2: options.ExpectedR2 = None,
    horizon: Annotated[float | None, number_option(help="The time by which to predict.")] = None,
    follow_up: Annotated[
        float | None, number_option(help="Its mean, in the horizon's unit.")
    ] = None,
    patients: Annotated[
        int | None, count_option(help="How many you have, to see if that is enough.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Work out how many patients it takes to develop or to validate a model. It needs no data."""
    from riskcore.report.content.size import planned
    from riskcore.study.plan import Plan
    from riskcore.validation.planning import Expected

    expected = Expected(expected_auc, expected_r2)
    found = Plan(risk, parameters, expected, horizon, follow_up, patients)
    if not as_json:
        print_blocks(*planned(found))
        return
    names = ("shrinkage", "optimism", "overall_risk")
    to_develop = dict(zip(names, found.to_develop, strict=False))
    sizes = {}
    for name, criteria in (("development", to_develop), ("validation", found.to_validate)):
        if criteria:
            needed = max(criteria.values())
            enough = patients and patients >= needed
            sizes[name] = {"needed": needed, "enough": enough, "criteria": criteria}
    print_json({"r2": found.r2, "auc": found.auc, **sizes})
