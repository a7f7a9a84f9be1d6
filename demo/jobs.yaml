group: demo
allow_networks: [127.0.0.1/32]
defaults:
  fetcher: {delay: 0}
jobs:
  - name: Fee schedule
    url: ${DEMO_SITE}/fees

  - name: 贷款利率
    url: ${DEMO_SITE}/rates
    select: "#rates"

  - name: About us
    url: ${DEMO_SITE}/about

  - name: Announcements
    url: ${DEMO_SITE}/news/
    items: auto
    follow: true
    entities: [Harbour Lights Energy, 示例银行]

  - name: Quotes
    url: ${DEMO_SITE}/quotes
    items: {select: "$.data[*]", key: code, fields: {code: $.code, price: {select: $.last, type: number}}}
    when: {field: price, below: 19}
