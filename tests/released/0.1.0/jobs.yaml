group: sample
defaults:
  fetcher: {delay: 0, retries: 0}
  notifier: [desk]
channels:
  desk: {type: webhook, url: "${SITE}/desk"}
jobs:
  - {name: 收费标准, url: "${SITE}/fees", tags: [fees]}
  - {name: News, url: "${SITE}/news", items: auto}
  - name: Quotes
    url: "${SITE}/quote/{symbol}"
    for_each: {symbol: [AAA]}
    items: {select: "$.data[*]", key: code, fields: {code: $.code, price: {select: $.last, type: number}}}
    when: {field: price, change_percent: 10}
