#version 100
precision highp float;
uniform highp samplerCube sky; // each face has a border of its neighbours' texels
uniform float inner; // a face's edge, over that with its border
varying vec3 v_to;
void main() {
    vec3 reach = abs(v_to), shrunk = v_to * inner;
    vec3 to = reach.z >= max(reach.x, reach.y) ? vec3(shrunk.xy, v_to.z)
        : reach.y >= reach.x ? vec3(shrunk.x, v_to.y, shrunk.z) : vec3(v_to.x, shrunk.yz);
    gl_FragColor = textureCube(sky, to);
}
