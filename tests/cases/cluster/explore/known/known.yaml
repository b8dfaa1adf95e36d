  explore:
    known:
    - finding: fails edit/follows-an-edit/3
      reason: it will be mended in 2.0
