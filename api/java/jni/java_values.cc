#include "api/java/jni/java_values.h"

#include <cstring>

namespace tarn::jni {
namespace {

// Written once, before any native method can be called.
struct {
  JavaVM* vm;
  jclass native;
  jclass byte_array;
  jmethodID describe;
  jmethodID fail;
  jmethodID log;
} java;

bool FindClass(JNIEnv* env, const char* name, jclass& found) {
  const jclass local = env->FindClass(name);
  found = local ? static_cast<jclass>(env->NewGlobalRef(local)) : nullptr;
  return found != nullptr;
}

bool FindMethod(JNIEnv* env, const char* name, const char* signature,
                jmethodID& found) {
  found = env->GetStaticMethodID(java.native, name, signature);
  return found != nullptr;
}

jobjectArray NewDimNames(JNIEnv* env, const tarn_tensor_info& info) {
  const jsize rank = info.rank < 0 ? 0 : info.rank;
  const jobjectArray names =
      env->NewObjectArray(rank, java.byte_array, nullptr);
  if (names == nullptr) return nullptr;
  for (jsize axis = 0; axis < rank; ++axis) {
    const jbyteArray name = NewText(env, info.dim_names[axis]);
    if (env->ExceptionCheck()) return nullptr;
    env->SetObjectArrayElement(names, axis, name);
    env->DeleteLocalRef(name);
  }
  return names;
}

// Null if there is none, or an exception is pending.
jlongArray NewShape(JNIEnv* env, const int64_t* dims, int rank) {
  if (rank < 0 || env->ExceptionCheck()) return nullptr;
  const jlongArray shape = env->NewLongArray(rank);
  if (shape != nullptr && rank > 0) {
    env->SetLongArrayRegion(shape, 0, rank,
                            reinterpret_cast<const jlong*>(dims));
  }
  return shape;
}

}  // namespace

jclass FindNativeClass(JavaVM* vm, JNIEnv* env) {
  java.vm = vm;
  const bool found =
      FindClass(env, "dev/tarn/Native", java.native) &&
      FindClass(env, "[B", java.byte_array) &&
      FindMethod(env, "fail", "(I[B)V", java.fail) &&
      FindMethod(env, "log", "(I[B)V", java.log) &&
      FindMethod(env, "describe", "([BI[J[J[[BJFI)Ldev/tarn/TensorInfo;",
                 java.describe);
  return found ? java.native : nullptr;
}

std::string ReadBytes(JNIEnv* env, jbyteArray array) {
  const jsize size = env->GetArrayLength(array);
  std::string bytes(size, '\0');
  env->GetByteArrayRegion(array, 0, size,
                          reinterpret_cast<jbyte*>(bytes.data()));
  return bytes;
}

std::vector<int64_t> ReadLongs(JNIEnv* env, jlongArray array) {
  const jsize size = env->GetArrayLength(array);
  std::vector<int64_t> values(size);
  if (size > 0) {
    env->GetLongArrayRegion(array, 0, size,
                            reinterpret_cast<jlong*>(values.data()));
  }
  return values;
}

Memory MemoryOf(JNIEnv* env, jobject buffer) {
  if (buffer == nullptr) return {};
  auto* data = static_cast<std::byte*>(env->GetDirectBufferAddress(buffer));
  if (data == nullptr) return {};
  return {data, static_cast<size_t>(env->GetDirectBufferCapacity(buffer))};
}

jbyteArray NewText(JNIEnv* env, const char* text) {
  if (text == nullptr) return nullptr;
  const auto size = static_cast<jsize>(std::strlen(text));
  const jbyteArray array = env->NewByteArray(size);
  if (array == nullptr) return nullptr;
  env->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(text));
  return array;
}

jobject NewTensorInfo(JNIEnv* env, const tarn_tensor_info* info) {
  if (info == nullptr) return nullptr;
  const jbyteArray name = NewText(env, info->name);
  if (name == nullptr) return nullptr;
  const jobjectArray dim_names = NewDimNames(env, *info);
  if (dim_names == nullptr) return nullptr;
  const jlongArray shape = NewShape(env, info->shape, info->rank);
  const jlongArray max_shape =
      NewShape(env, info->max_shape, info->max_shape ? info->rank : -1);
  if (env->ExceptionCheck()) return nullptr;
  return env->CallStaticObjectMethod(
      java.native, java.describe, name, static_cast<jint>(info->dtype), shape,
      max_shape, dim_names, static_cast<jlong>(info->bytes),
      static_cast<jdouble>(info->scale), static_cast<jint>(info->zero_point));
}

void Check(JNIEnv* env, tarn_status status) {
  if (status == TARN_OK) return;
  if (const jbyteArray message = NewText(env, tarn_last_error())) {
    env->CallStaticVoidMethod(java.native, java.fail, static_cast<jint>(status),
                              message);
  }
}

void LogToJava(void* /*context*/, tarn_log_level level, const char* message) {
  JNIEnv* env = nullptr;
  // Only the app's own native code can call Tarn from a thread that Java lacks.
  if (java.vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_6) !=
          JNI_OK ||
      env->ExceptionCheck()) {
    return;
  }
  if (const jbyteArray text = NewText(env, message)) {
    env->CallStaticVoidMethod(java.native, java.log, static_cast<jint>(level),
                              text);
    env->DeleteLocalRef(text);
  }
  env->ExceptionClear();  // A logger cannot make the call that logs fail.
}

}  // namespace tarn::jni
