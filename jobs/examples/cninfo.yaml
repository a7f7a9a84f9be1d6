# yaml-language-server: $schema=../../docs/job-file.schema.json
#
# Announcements from a paged API behind POST, in the shape of cninfo's, with the text of each new PDF.
#
# It could not be tried against the live site; the tests run it against a replica on loopback.

jobs:
  - name: 巨潮公告
    url: https://www.cninfo.com.cn/new/hisAnnouncement/query
    schedule: 10m
    timezone: Asia/Shanghai
    fetcher:
      form: {column: szse, tabName: fulltext, pageSize: 30, pageNum: "{page}", seDate: "{today-1d}~{today}"}
    pages: {max: 50}
    expect: {select: $.totalAnnouncement}   # an empty day has this too; an error page doesn't
    items:
      select: $.announcements[*]
      key: id
      report: added
      allow_empty: true
      fields:
        id: $.announcementId
        code: $.secCode
        company: $.secName
        title: {select: $.announcementTitle, type: html}
        published: {select: $.announcementTime, type: date}
        path: $.adjunctUrl
        link: {template: "https://static.cninfo.com.cn/{path}"}
    follow: {max: 20}
