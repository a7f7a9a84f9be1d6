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
