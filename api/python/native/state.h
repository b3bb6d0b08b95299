// The module's functions on a session's state. tarn/_engine.pyi describes them.

#ifndef TARN_API_PYTHON_NATIVE_STATE_H_
#define TARN_API_PYTHON_NATIVE_STATE_H_

#include <memory>
#include <vector>

#include "api/python/native/objects.h"
#include "engine/runtime/state.h"

namespace tarn::python {

struct HeldState {
  static constexpr char kCapsule[] = "tarn.State";
  Owned bytes;  // What initial values point into, unless that is a file.
  std::shared_ptr<SessionState> state;
  std::vector<SessionState::Slot> saved = {};
};

PyObject* ResetState(PyObject* module, PyObject* capsule);
PyObject* StateLength(PyObject* module, PyObject* capsule);
PyObject* TruncateState(PyObject* module, PyObject* args);
PyObject* GetState(PyObject* module, PyObject* args);
PyObject* SetState(PyObject* module, PyObject* args);
PyObject* ChangedState(PyObject* module, PyObject* capsule);
PyObject* SaveState(PyObject* module, PyObject* capsule);
PyObject* RestoreState(PyObject* module, PyObject* capsule);

}  // namespace tarn::python

#endif  // TARN_API_PYTHON_NATIVE_STATE_H_
