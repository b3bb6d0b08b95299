#include "engine/compiler/schedule.h"

#include <utility>

namespace tarn {

ValueId Schedule::Add(Value value) {
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size()) - 1;
}

ValueId Schedule::AddCopy(ValueId from, const Dims& strides, const Node* node) {
  const Operand source = values[from].operand;
  const Operand target{.dtype = source.dtype,
                       .dims = source.dims,
                       .strides = strides,
                       .open_dims = source.open_dims};
  const ValueId to = Add({target, values[from].var});
  steps.push_back(
      {.node = node,
       .is_copy = true,
       .match = {{OperandLayout::Any(source)}, {OperandLayout::Any(target)}},
       .inputs = {from},
       .outputs = {to}});
  return to;
}

ValueId Schedule::Owner(ValueId id) {
  ValueId owner = id;
  int64_t offset = 0;
  for (; values[owner].base != kNoValue; owner = values[owner].base) {
    offset += values[owner].offset;
  }
  // Shorten the path, so that long chains of views stay cheap.
  while (id != owner) {
    Value& value = values[id];
    offset -= std::exchange(value.offset, offset);
    id = std::exchange(value.base, owner);
  }
  return owner;
}

}  // namespace tarn
