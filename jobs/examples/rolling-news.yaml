# yaml-language-server: $schema=../../docs/job-file.schema.json
#
# A rolling JSON news list that pages by cursor. Only bad news about the listed companies, or a halt, alerts.
# The address is a stand-in: put your source's there.

jobs:
  - name: Live news
    url: https://news.example.com/api/live?limit=20&cursor={cursor}&_={now_ms}
    schedule: 1m
    pages: {cursor: $.data.next_cursor, max: 10}
    expect: {select: $.code, equals: 0}
    items:
      select: $.data.items[*]
      key: id
      report: added
      fields:
        id: $.id
        title: $.title
        text: {select: $.content, type: html}
        published: {select: $.time, type: date}
    entities:
      - {name: 贵州茅台, aliases: [茅台, Kweichow Moutai], codes: ["600519"]}
      - {name: 宁德时代, aliases: [CATL], codes: ["300750"]}
    when:
      - all:
          - {field: analysis.entities, equals: [贵州茅台, 宁德时代]}
          - {field: analysis.sentiment, equals: negative}
      - {field: title, contains: [停牌, trading halt]}
