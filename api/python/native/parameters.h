// An operator from its name and a dict of its parameters.

#ifndef TARN_API_PYTHON_NATIVE_PARAMETERS_H_
#define TARN_API_PYTHON_NATIVE_PARAMETERS_H_

#include <Python.h>

#include <optional>

#include "engine/graph/op.h"

namespace tarn::python {

// The keys are the names in the operator's Fields(), and an enum's value is its
// name. Gives nothing if an exception is set.
std::optional<Op> ReadOp(const char* name, PyObject* parameters);

}  // namespace tarn::python

#endif  // TARN_API_PYTHON_NATIVE_PARAMETERS_H_
