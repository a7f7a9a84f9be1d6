# yaml-language-server: $schema=../docs/job-file.schema.json
#
# Public finance sources, Chinese and English:
#
#     scrapy crawl watch -a jobs=jobs/finance.yaml
#
# These jobs could not be tried against the live sites. The project's tests run them against replicas
# on loopback, so a site may have moved since. `pagewarden test jobs/finance.yaml --job ID` shows what
# a job sees today. robots.txt is obeyed, and a job that it forbids says so.
#
# Two sources are left out on purpose: the robots.txt of the People's Bank of China forbids crawlers,
# and the SEC demands a contact address in the user agent (see examples/edgar.yaml).

defaults:
  schedule: 30m
  notifier:
    - terminal
    - {type: file, path: changes.jsonl}

jobs:
  - id: csrc-news
    name: 证监会要闻
    url: https://www.csrc.gov.cn/csrc/c100028/common_xq_list.shtml
    tags: [china, regulator]
    items: auto

  - id: sse-notices
    name: 上交所一般公告
    url: https://www.sse.com.cn/disclosure/announcement/general/
    tags: [china, exchange]
    items: auto

  - id: nbs-releases
    name: 国家统计局数据发布
    url: https://www.stats.gov.cn/sj/zxfb/
    tags: [china, macro]
    schedule: "5,35 9-17 * * 1-5"
    timezone: Asia/Shanghai
    items: auto

  - id: fed-policy
    name: Federal Reserve monetary policy
    url: https://www.federalreserve.gov/feeds/press_monetary.xml
    tags: [us, central-bank]
    items: auto
    follow: true
    alerts: {silent: 60d}

  - id: boe-news
    name: Bank of England news
    url: https://www.bankofengland.co.uk/rss/news
    tags: [uk, central-bank]
    items: auto

  - id: ecb-rates
    name: ECB reference rates
    url: https://www.ecb.europa.eu/stats/eurofxref/eurofxref-daily.xml
    tags: [eu, fx]
    schedule: "15 16 * * 1-5"
    timezone: Europe/Berlin
    items:
      select: Cube[currency=USD], Cube[currency=CNY]
      key: currency
      fields: {currency: "@currency", rate: {select: "@rate", type: number}}
    when: {field: rate, change_percent: 0.5}
