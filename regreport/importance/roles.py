"""Which predictors the question is about, and which are there only to be allowed for."""

import re
from collections.abc import Sequence

from regreport.errors import RegreportError, suggestion
from regreport.importance.players import Player
from regreport.inference.fit import Fit
from regreport.inference.levels import levels_of
from regreport.results.conclusions import Role

_BLOCK = re.compile(r"(?i)(.*[\W_])?(id|block|blk|rep|replicate|batch|subject|subj|pair|stratum)s?([\W_].*)?")
_PLACE = re.compile("(?i)neighbou?rhood|district|borough|region|city|town|location|zip")


def require_known(focus: Sequence[str], players: Sequence[Player]) -> None:
    known = [name for player in players for name in (player.name, *player.variables)]
    for name in focus:
        if name not in known:
            raise RegreportError(f"`{name}` in `focus` is not a predictor. {suggestion(name, known)}")


def role_of(fit: Fit, player: Player) -> Role:
    if not {player.name, *player.variables}.isdisjoint(fit.options.focus):
        return "focus"
    if player.variables == (player.name,) and levels_of(fit, player.name) and _is_block(fit, player.name):
        return "block"
    return "control" if fit.options.focus else ""


def _is_block(fit: Fit, category: str) -> bool:
    structure = fit.structure
    periods = structure.time.columns if structure.time and structure.is_panel else ()
    others = len(fit.recipe.subjects) > 1  # on its own, it is what was asked about
    # Outside a panel, that places differ is a finding.
    unit = None if _PLACE.search(category) and not structure.is_panel else structure.unit
    return others and (category in (unit, *fit.options.cluster, *periods) or bool(_BLOCK.fullmatch(category)))
