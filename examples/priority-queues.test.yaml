scenarios:
  - name: an express parcel overtakes those that wait
    script:
      - put: {queue: standard, elements: [s1, s2, s3]}
      - advance: 5s
      - put: {queue: express, elements: [x1]}
      - advance: 1 minute
      - expect:
          step: Pack
          items: [{element: s1}, {element: x1}, {element: s2}, {element: s3}]

  - name: an idle packer finds it within a minute
    script:
      - put: {queue: express, elements: [x1]}
      - advance: 1 minute
      - expect: {step: Express, by: done, at: 1 minute}
