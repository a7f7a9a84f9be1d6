# yaml-language-server: $schema=../../docs/job-file.schema.json
#
# Quotes in delimited GBK text, in the shape of Sina's, with a level for each stock in watchlist.csv.
#
# It could not be tried against the live site; the tests run it against a replica on loopback.

jobs:
  - name: 自选股
    url: https://hq.sinajs.cn/list={symbol}
    for_each: watchlist.csv
    schedule: "* 9-11,13-14 * * 1-5"
    timezone: Asia/Shanghai
    fetcher:
      encoding: gbk
      headers: {Referer: "https://finance.sina.com.cn/"}
    items:
      select: 'hq_str_(?P<code>\w+)="(?P<data>[^"]+)"'
      key: code
      fields:
        code: code
        name: {select: data, split: ",", index: 0}
        close: {select: data, split: ",", index: 2, type: number}
        price: {select: data, split: ",", index: 3, type: number, missing: 0}   # a suspended stock quotes 0
    when:
      - {field: price, below: "{floor}"}
      - {field: price, change_percent: 5, relative_to: close}
