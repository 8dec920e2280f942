cmake_minimum_required(VERSION 3.20)
project(shaders NONE)

find_program(HILSA hilsa REQUIRED)

# The output's extension chooses the target. The dependency file lists the includes.
function(add_shader output source profile)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${HILSA} compile ${CMAKE_CURRENT_SOURCE_DIR}/${source} --profile ${profile} -o ${output}
                --depfile ${output}.d
        DEPENDS ${source}
        DEPFILE ${output}.d
        VERBATIM)
endfunction()

add_shader(rings.spv ../rings.hlsl ps_5_0)
add_shader(rings.cso ../rings.hlsl ps_5_0)
add_custom_target(shaders ALL DEPENDS rings.spv rings.cso)
