"""The sample site's pages, before (edition 0) and after (edition 1) a busy morning."""

Page = tuple[str, bytes]


def pages(edition: int) -> dict[str, Page]:
    return {"/rates": _rates(edition), "/fees": _fees(edition)}


def _rates(edition: int) -> Page:
    """In GBK, and without saying so, as older Chinese sites are."""
    one_year = ("3.10", "3.00")[edition]
    body = f"""<h1>贷款市场报价利率</h1>
        <table id="rates"><tr><th>期限<th>利率<tr><td>一年期<td>{one_year}%<tr><td>五年期以上<td>3.60%</table>"""
    return "text/html", body.encode("gbk")


def _fees(edition: int) -> Page:
    rule = ("are not charged", "are charged")[edition]
    return _html(f"<h1>Fee schedule</h1><h2>Transfers</h2><p>Transfers abroad {rule} a handling fee.</p>")


def _html(main: str) -> Page:
    return "text/html; charset=utf-8", f"<!doctype html><main>{main}</main>".encode()
