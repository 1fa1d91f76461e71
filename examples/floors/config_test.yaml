job: config.json
tests:
  - name: a floor's mean counts each room's latest reading
    events:
      - event: {id: Room1, type: Room, level: Floor1, celsius: 20, celsius_unit: C}
      - {after: 1m, event: {id: Room2, type: Room, level: Floor1, celsius: 23, celsius_unit: C}}
      - {after: 1m, event: {id: Room1, type: Room, level: Floor1, celsius: 26, celsius_unit: C}}
    expect:
      - at: 0s
        url: http://localhost:1026/ngsi10/updateContext
        headers: {Fiware-Service: school}
        body_has:
          contextElements:
            - id: Floor1
              type: Floor
              attributes: [{name: mean, value: "20.0"}, {name: rooms, value: "1"}]
      - at: 1m
        body_has: {contextElements: [{attributes: [{value: "21.5"}, {value: "2"}]}]}
      - at: 2m
        body_has: {contextElements: [{attributes: [{value: "24.5"}, {value: "2"}]}]}

  - name: floors are kept apart
    events:
      - event: {id: Room1, type: Room, level: Floor1, celsius: 20}
      - event: {id: Room2, type: Room, level: Floor2, celsius: 30}
    expect:
      - body_has: {contextElements: [{id: Floor1, attributes: [{value: "20.0"}, {value: "1"}]}]}
      - body_has: {contextElements: [{id: Floor2, attributes: [{value: "30.0"}, {value: "1"}]}]}
