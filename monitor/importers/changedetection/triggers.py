"""Which changes of a watch alert."""

from monitor.importers.changedetection.filters import text_rule
from monitor.importers.changedetection.watch import Watch
from monitor.importers.draft import MOVES_ARE_SILENT, Definition, Draft, given, step
from monitor.importers.settings import Settings


def add_triggers(watch: Watch, draft: Draft, comparison: str) -> None:
    present, absent = (list(map(text_rule, watch.rules(key))) for key in ("trigger_text", "text_should_not_be_present"))
    if only := _side(watch.own, draft):
        draft.notes.append(MOVES_ARE_SILENT)
    if present or absent:
        draft.keys["diff"] = [step(comparison, only=only), step("gate", present=present, absent=absent)]
    elif only:
        draft.keys["diff"] = step(comparison, only=only)
    conditions = watch.own.get("conditions")
    if isinstance(conditions, list) and any(Settings(each).text("operator") not in ("", "None") for each in conditions):
        draft.obstacles.append("`conditions`: rewrite them with `items` and `when`")
        draft.original.append(f"conditions: {conditions}")
    if watch.own.flag("check_unique_lines"):
        draft.obstacles.append("`check_unique_lines`: a line that returns would alert; for a list, try `items: auto`")
    if any(holder.text("llm_intent").strip() for holder in (watch.own, *watch.tags)):
        draft.obstacles.append("`llm_intent`: no language model sifts changes here, so each would alert")


def _side(own: Settings, draft: Draft) -> str | None:
    added, removed, replaced = (own.flag(f"filter_text_{kind}", True) for kind in ("added", "removed", "replaced"))
    if added == removed == replaced:
        return None
    if not (replaced and added):
        draft.obstacles.append("it tells replaced lines from added and removed ones; here an edit counts as both")
    return None if added == removed else "added" if added else "removed"


def add_restock(settings: Settings, draft: Draft) -> None:
    stock = {"in_stock_only": {"equals": True}, "all_changes": {}}.get(settings.text("in_stock_processing"))
    when: list[Definition] = [] if stock is None else [{"field": "in_stock", "changed": True} | stock]
    if settings.flag("follow_price_changes"):
        when += _price_conditions(settings, draft)
    draft.keys |= {"items": "product", "when": when}
    draft.notes.append("price and stock come from the page's structured data, not from phrases such as 'sold out'")
    if not when:
        draft.obstacles.append("it follows neither price nor stock")


def _price_conditions(settings: Settings, draft: Draft) -> list[Definition]:
    percent = settings.number("price_change_threshold_percent")
    move = {"field": "price"} | (given(change_percent=percent) or {"changed": True})
    levels = given(below=settings.number("price_change_min"), above=settings.number("price_change_max"))
    if percent:
        draft.notes.append("the percentage is measured from the last alert, so small moves add up")
    if levels and settings.text("in_stock_processing") in ("in_stock_only", "all_changes"):
        draft.notes.append("a change of stock alerts at any price")
    return [move | {side: level} for side, level in levels.items()] or [move]
