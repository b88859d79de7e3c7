FIRRTL version 4.0.0
; A view exposes signals under its own field names, which may equal the names of other signals.
circuit Top :
  public module Top :
    input a : UInt<4>
    input b : UInt<1>
    intrinsic(circt_view<name = "bus", info = "{\"class\": \"AugmentedBundleType\", \"elements\": [{\"name\": \"b\", \"tpe\": {\"class\": \"AugmentedGroundType\"}}, {\"name\": \"flags\", \"tpe\": {\"class\": \"AugmentedVectorType\", \"elements\": [{\"class\": \"AugmentedBundleType\", \"elements\": [{\"name\": \"a\", \"tpe\": {\"class\": \"AugmentedGroundType\"}}]}]}}]}">, not(a), b)
