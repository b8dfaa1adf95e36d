  explore:
    known:
    - finding: leftover ClusterRole reader.__UNIQUE__.example.com:$namespace:blog
      reason: it will be mended in 2.0
