cmake_minimum_required(VERSION 3.13)
project(classify C)

find_package(Tarn 0.1 REQUIRED)
find_package(PNG REQUIRED)
add_compile_options(-std=c99 -pedantic -Wall -Wextra -Werror)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE Tarn::tarn PNG::PNG)

add_executable(classify_static classify.c)
target_link_libraries(classify_static PRIVATE Tarn::tarn_static PNG::PNG)
