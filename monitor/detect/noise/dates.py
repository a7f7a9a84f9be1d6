"""Pieces of regular expressions for dates, times and ages. All are meant to ignore case."""

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?|(?:星期|周)[一二三四五六日天])"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
DATE = (
    rf"(?:{_WEEKDAY},? ?)?(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|(?:\d{{4}}年 ?)?\d\d?月 ?\d\d?日"
    rf"|{MONTH} {_DAY}(?!\d)(?:,? \d{{4}})?|{_DAY} {MONTH}(?:,? \d{{4}})?|\d\d-\d\d(?!\d))(?: ?{_WEEKDAY})?"
)
TIME = (
    r"(?:\d\d?[:：]\d\d(?:[:：]\d\d(?:\.\d{1,9})?)?|\d\d?时(?:\d\d?分)?(?:\d\d?秒)?)(?: ?[ap]\.?m\b\.?)?"
    r"(?:Z\b| ?(?:UTC|GMT|[ECMP][SD]?T|CES?T|BST|HKT|JST)\b)?(?: ?[+-]\d\d:?\d\d)?"
)
MOMENT = rf"(?:{DATE}(?:,? ?(?:at |- )?|T))?{TIME}(?:,? (?:on )?{DATE})?"

_AMOUNT = r"(?:(?:about|over|almost|less than|more than) )?(?:\d{1,3} ?|(?:an?|one|a few|several) )"
_UNIT = r"(?:sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|w(?:ee)?ks?|months?|y(?:ea)?rs?|mo|[smhdwy])"
_NOT_DECADES = r"(?!(?:vor |il y a |hace )?\d{2,3} ?(?:y|jahr|an|año|年))"  # those are history, and no page's age
AGE = (
    rf"(?<![a-z\d.,]){_NOT_DECADES}(?:(?:{_AMOUNT}{_UNIT},? ){{1,2}}ago\b|just now\b|moments ago\b"
    r"|vor (?:\d{1,3}|einer|einem) (?:sek|min|st(?:d|und)|tag|woche|monat|jahr)\w{0,5}\.?"
    r"|(?:il y a|hace) (?:\d{1,3}|une?|una) (?:se[cgm]|min|heure|hora|jour|día|mois|mes|an|año)\w{0,6}"
    r"|(?:\d{1,3} ?(?:秒钟?|分钟|分鐘|个?小时|小時|時間|天|周|个月|個月)|\d\d? ?年|半小时)前|刚刚|剛剛)"
)
