"""Each choice behind a built model, as a line."""

from regreport.report.formats import name, names
from regreport.results.choices import Choice, Kind

LINES: dict[Kind, str] = {
    "category": "{variable} holds codes, so it is read as categories.",
    "unit": "{variable} tells the units apart, so it is no predictor.",
    "absorbed": "{variable} tells the units apart, so each is compared only with itself.",
    "copy": "{variable} is the response in another form, so it is left out.",
    "band": "{variable} is a band of the response, so it is left out.",
    "function": "{others} comes from {variable}, so they are one variable with a curve.",
    "total": "{variable} stands in for its parts, {others}.",
    "reference": "{variable} is the reference for {others}, as each row has exactly one of them.",
    "duplicate": "{variable} already holds all that is in {others}.",
    "wide": "{variable} has more levels than the rows can support, so it is left out.",
    "constant": "{variable} has one value in the rows used, so it is left out.",
    "source": "The response is a cut of {variable}, so that is left out.",
    "aftermath": "{variable} is recorded for only one value of the response, so it is left out.",
    "product": "{variable} is about a product or a ratio of {others}, and adds little, so it is left out.",
    "season": "There is a season in {variable}, so {terms} is added.",
    "curve": "The effect of {variable} is curved, so it enters with {terms}.",
}


def tell_choice(choice: Choice) -> str:
    return LINES[choice.kind].format(
        variable=name(choice.variable), others=names(choice.others), terms=names(choice.terms)
    )
