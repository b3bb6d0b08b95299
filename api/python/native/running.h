// The module's functions that plan and run. tarn/_engine.pyi describes them.

#ifndef TARN_API_PYTHON_NATIVE_RUNNING_H_
#define TARN_API_PYTHON_NATIVE_RUNNING_H_

#include "api/python/native/objects.h"
#include "engine/compiler/model.h"

namespace tarn::python {

struct HeldModel {
  static constexpr char kCapsule[] = "tarn.Model";

  Owned bytes;  // What the weights point into, unless that is a file.
  Model model;
};

PyObject* NewPlanCache(PyObject* module, PyObject* args);
PyObject* PlansMade(PyObject* module, PyObject* capsule);
PyObject* NewState(PyObject* module, PyObject* capsule);
PyObject* PlanFor(PyObject* module, PyObject* args);
PyObject* DescribePlan(PyObject* module, PyObject* capsule);
PyObject* NewRunner(PyObject* module, PyObject* args);
PyObject* Run(PyObject* module, PyObject* args);
PyObject* Cancel(PyObject* module, PyObject* capsule);

}  // namespace tarn::python

#endif  // TARN_API_PYTHON_NATIVE_RUNNING_H_
