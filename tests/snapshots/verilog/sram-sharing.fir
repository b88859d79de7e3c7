FIRRTL version 3.3.0
; flags: --repl-seq-mem --repl-seq-mem-file=mems.conf --lowering-options=omitVersionComment
; Ports are merged only if they have the same clock and mutually exclusive enables, as in the memories named `shared`.
; A replaced memory keeps each bit of its mask.
circuit Top :
  module Top :
    input clock : Clock
    input other : Clock
    input a : UInt<1>
    input b : UInt<1>
    input c : UInt<1>
    input address : UInt<2>
    input data : UInt<4>
    output out : UInt<4>[8]
    output lanes : UInt<4>[4][2]
    node both = and(a, b)
    node either = or(a, b)
    smem shared_by_term : UInt<4>[4]
    when and(c, not(either)) :
      read mport shared_by_term_read = shared_by_term[bits(address, 1, 0)], clock
    when a :
      write mport shared_by_term_write = shared_by_term[not(address)], clock
      connect shared_by_term_write, data
    connect out[0], shared_by_term_read
    smem shared_by_all : UInt<4>[4]
    when not(both) :
      read mport shared_by_all_read = shared_by_all[bits(address, 1, 0)], clock
    when and(and(a, c), b) :
      write mport shared_by_all_write = shared_by_all[not(address)], clock
      connect shared_by_all_write, data
    connect out[1], shared_by_all_read
    smem shared_by_order : UInt<4>[4]
    when lt(address, data) :
      read mport shared_by_order_read = shared_by_order[bits(address, 1, 0)], clock
    when leq(data, address) :
      write mport shared_by_order_write = shared_by_order[not(address)], clock
      connect shared_by_order_write, data
    connect out[2], shared_by_order_read
    smem shared_by_any : UInt<4>[4]
    when either :
      read mport shared_by_any_read = shared_by_any[bits(address, 1, 0)], clock
    when and(and(not(a), c), not(b)) :
      write mport shared_by_any_write = shared_by_any[not(address)], clock
      connect shared_by_any_write, data
    connect out[3], shared_by_any_read
    smem apart_by_chance : UInt<4>[4]
    when a :
      read mport apart_by_chance_read = apart_by_chance[bits(address, 1, 0)], clock
    when b :
      write mport apart_by_chance_write = apart_by_chance[not(address)], clock
      connect apart_by_chance_write, data
    connect out[4], apart_by_chance_read
    smem apart_by_one : UInt<4>[4]
    when not(both) :
      read mport apart_by_one_read = apart_by_one[bits(address, 1, 0)], clock
    when and(a, c) :
      write mport apart_by_one_write = apart_by_one[not(address)], clock
      connect apart_by_one_write, data
    connect out[5], apart_by_one_read
    smem apart_when_same : UInt<4>[4]
    when a :
      read mport apart_when_same_read = apart_when_same[bits(address, 1, 0)], clock
    when a :
      write mport apart_when_same_write = apart_when_same[not(address)], clock
      connect apart_when_same_write, data
    connect out[6], apart_when_same_read
    smem apart_by_clock : UInt<4>[4]
    when a :
      read mport apart_by_clock_read = apart_by_clock[bits(address, 1, 0)], clock
    when not(a) :
      write mport apart_by_clock_write = apart_by_clock[not(address)], other
      connect apart_by_clock_write, data
    connect out[7], apart_by_clock_read

    smem keeps_its_mask : UInt<4>[4][4]
    write mport keeps_its_mask_write = keeps_its_mask[address], clock
    when a :
      connect keeps_its_mask_write[0], data
      connect keeps_its_mask_write[1], data
    when b :
      connect keeps_its_mask_write[2], not(data)
      connect keeps_its_mask_write[3], not(data)
    read mport keeps_its_mask_read = keeps_its_mask[not(address)], clock
    connect lanes[0], keeps_its_mask_read

    cmem is_not_replaced : UInt<4>[4][4]
    write mport is_not_replaced_write = is_not_replaced[address], clock
    when a :
      connect is_not_replaced_write[0], data
      connect is_not_replaced_write[1], data
    when b :
      connect is_not_replaced_write[2], not(data)
      connect is_not_replaced_write[3], not(data)
    read mport is_not_replaced_read = is_not_replaced[not(address)], clock
    connect lanes[1], is_not_replaced_read
