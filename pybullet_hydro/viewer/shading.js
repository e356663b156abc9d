// Gives viser's plain meshes the look of sky and water, from above and from below. It runs in the browser, so
// each camera gets its own side of the surface, also in a recording. Shapes and poses all come from scene.py,
// which names the nodes. The colours are those of render/light.py.
(() => {
  const shared = {
    uToWater: { value: null }, // From the camera's frame to fluid axes.
    uLow: { value: [0, 0, 0] }, // The water's box; its top is the still level.
    uHigh: { value: [0, 0, 0] },
    uDrift: { value: [0, 0, 0] }, // How far the current has carried the water.
    uTime: { value: 0 },
    uScale: { value: 1 }, // The length of ripples [m].
    uVisibility: { value: 8 }, // [m]
    uUnder: { value: 0 }, // Whether the camera is in the water.
  };

  const LIGHT = `
    uniform mat4 uToWater;
    uniform vec3 uLow, uHigh, uDrift;
    uniform float uTime, uScale, uVisibility, uUnder;
    const vec3 SUN = vec3(0.28, -0.56, 0.78), HORIZON = vec3(0.80, 0.88, 0.95), ZENITH = vec3(0.27, 0.52, 0.87);
    const vec3 ABYSS = vec3(0.01, 0.10, 0.21), DEEP = vec3(0.02, 0.23, 0.39), SHALLOW = vec3(0.10, 0.50, 0.62);

    float hashed(vec2 cell) {
      vec3 q = fract(cell.xyx * 0.1031);
      q += dot(q, q.yzx + 33.33);
      return fract((q.x + q.y) * q.z);
    }
    // Smooth noise from 0 to 1, and its two slopes.
    vec3 noised(vec2 at) {
      vec2 cell = floor(at), f = at - cell, u = f * f * (3.0 - 2.0 * f);
      float a = hashed(cell), b = hashed(cell + vec2(1, 0)) - a, c = hashed(cell + vec2(0, 1)) - a;
      float d = hashed(cell + 1.0) - a - b - c;
      return vec3(a + b * u.x + c * u.y + d * u.x * u.y, 6.0 * f * (1.0 - f) * (vec2(b, c) + d * u.yx));
    }
    vec3 clearSky(float rise) { return mix(HORIZON, ZENITH, 1.25 * rise / (rise + 0.25)); }
    // The colour of endless water along a ray.
    vec3 murk(vec3 ray) {
      vec3 middle = mix(DEEP, SHALLOW, 0.7);
      vec3 within = ray.z > 0.0 ? mix(middle, SHALLOW, min(2.5 * ray.z, 1.0)) : mix(middle, ABYSS, -0.9 * ray.z);
      return mix(mix(DEEP, SHALLOW, 0.25), within, uUnder);
    }
    // What is left of the colour at a point, after the part of the way to the eye that lies in the water.
    vec3 throughWater(vec3 color, vec3 point) {
      vec3 eye = uToWater[3].xyz, ray = normalize(point - eye), top = uHigh;
      if (uUnder > 0.5) top.z = max(top.z, eye.z) + 1e-3;
      vec3 run = mix(ray, vec3(1e-6), step(abs(ray), vec3(1e-6))), a = (uLow - eye) / run, b = (top - eye) / run;
      vec3 first = min(a, b), last = max(a, b);
      float way = distance(point, eye);
      float path = min(min(last.x, last.y), min(last.z, way)) - max(max(first.x, first.y), max(first.z, 0.0));
      if (uUnder > 0.5 && last.z < way && ray.z > 0.0) path = min(way, min(last.x, last.y));
      path = max(path, 0.0);
      // From above, even shallow water is given some colour, so that a pool does not look empty.
      color *= 1.0 - (1.0 - uUnder) * path / (path + 2.0 * uScale) * vec3(0.6, 0.15, 0.0);
      return mix(murk(ray), color, exp(-path / uVisibility * vec3(2.0, 1.25, 1.0)));
    }`;

  const SKY = {
    vertexShader: `
      varying vec3 vView;
      void main() {
        vView = mat3(modelViewMatrix) * normalize(position);
        gl_Position = projectionMatrix * vec4(vView * 1e3, 1.0);
        #ifdef USE_REVERSED_DEPTH_BUFFER
          gl_Position.z = 1e-7 * gl_Position.w;
        #else
          gl_Position.z = 0.999999 * gl_Position.w;
        #endif
      }`,
    fragmentShader: `${LIGHT}
      varying vec3 vView;
      void main() {
        vec3 ray = normalize(mat3(uToWater) * vView), color = clearSky(max(ray.z, 0.0));
        if (ray.z > 0.0 && uUnder < 0.5) {
          vec2 at = 1.6 * ray.xy / (ray.z + 0.12);
          float cloud = 0.55 * noised(at).x + 0.3 * noised(2.3 * at).x + 0.15 * noised(5.9 * at).x;
          color = mix(color, vec3(1.0), 0.85 * smoothstep(0.5, 0.85, cloud) * min(1.0, 14.0 * ray.z));
        }
        gl_FragColor = vec4(throughWater(color, uToWater[3].xyz + 1e5 * ray), 1.0);
      }`,
    side: 2,
    depthWrite: false,
  };

  const SURFACE = {
    vertexShader: `
      uniform mat4 uToWater;
      varying vec3 vPoint, vNormal;
      void main() {
        vec4 view = modelViewMatrix * vec4(position, 1.0);
        vPoint = (uToWater * view).xyz;
        vNormal = normal;
        gl_Position = projectionMatrix * view;
      }`,
    fragmentShader: `${LIGHT}
      varying vec3 vPoint, vNormal;
      // Ripples are for the eye alone: they tilt the light, and move nothing. Each fades as it nears a pixel.
      vec2 ripples(vec2 at, float pixel) {
        vec2 slope = vec2(0.0);
        float size = 3.0 * uScale;
        for (int k = 0; k < 4; k++) {
          at = mat2(0.8, 0.6, -0.6, 0.8) * at;
          slope = mat2(0.8, 0.6, -0.6, 0.8) * slope;
          vec2 moved = at * vec2(1.0, 1.7) / size + 0.35 * uTime / sqrt(size);
          slope += noised(moved).yz * (1.0 - smoothstep(0.15, 0.6, pixel / size));
          size *= 0.42;
        }
        return slope * mat2(-0.8432, 0.5376, -0.5376, -0.8432);
      }
      void main() {
        vec3 ray = normalize(vPoint - uToWater[3].xyz), normal = normalize(vNormal + vec3(0, 0, 1e-6));
        float pixel = sqrt(length(dFdx(vPoint)) * length(dFdy(vPoint)));
        if (abs(normal.z) < 0.1) { // The side of a pool. Only the near ones are drawn.
          if (dot(normal, ray) > 0.0) discard;
          gl_FragColor = vec4(SHALLOW, 0.15);
          return;
        }
        vec3 swell = normal;
        normal = normalize(normal + vec3(0.045 * ripples(vPoint.xy - uDrift.xy, pixel), 0.0));
        float facing = abs(dot(ray, normal));
        if (uUnder > 0.5) { // A mirror at a low angle, and a window overhead.
          vec3 mirror = mix(DEEP, SHALLOW, clamp(0.85 + 4.0 * facing - 3.4 * abs(ray.z), 0.0, 1.3));
          vec3 color = mix(mirror, HORIZON, 0.12 + 0.6 * smoothstep(0.45, 0.8, facing));
          gl_FragColor = vec4(throughWater(color, vPoint), 0.85);
          return;
        }
        vec3 mirrored = reflect(ray, normal);
        float lit = 0.35 + 2.2 * (dot(normal, SUN) - SUN.z) + 1.5 * (dot(swell, ray) - ray.z);
        // Schlick's reflectance, less at a low angle, where ripples too small to draw hide the horizon.
        float shine = 0.03 + 0.62 * pow(1.0 - facing, 4.0), glint = 0.7 * pow(max(dot(mirrored, SUN), 0.0), 256.0);
        vec4 color = 0.45 * vec4(mix(DEEP, SHALLOW, clamp(lit, -0.3, 1.2)), 1.0);
        color = mix(mix(color, vec4(clearSky(abs(mirrored.z) + 0.04), 1.0), shine), vec4(1.0), glint);
        gl_FragColor = vec4(color.rgb / color.a, color.a);
      }`,
    side: 2,
    transparent: true,
    forceSinglePass: true,
  };

  const BED = {
    vertexShader: SURFACE.vertexShader,
    fragmentShader: `${LIGHT}
      varying vec3 vPoint;
      void main() {
        vec2 at = vPoint.xy / uScale;
        float grain = noised(0.3 * at).x + 0.5 * noised(at * vec2(1.1, 3.0)).x + 0.3 * noised(6.1 * at).x;
        gl_FragColor = vec4(throughWater(vec3(0.76, 0.70, 0.50) * (0.78 + 0.2 * grain), vPoint), 1.0);
      }`,
  };

  // Specks adrift show a camera in the water that it moves. Their unit cube repeats without end.
  const SPECKS = {
    vertexShader: `${LIGHT}
      varying float vOpacity;
      void main() {
        float side = exp2(ceil(log2(uVisibility)));
        vec3 eye = uToWater[3].xyz, offset = side * (fract(position + (uDrift - eye) / side) - 0.5);
        bool isWet = all(lessThan(eye + offset, uHigh)) && all(greaterThan(eye + offset, uLow));
        vOpacity = isWet ? 0.6 * uUnder * (1.0 - 2.0 * length(offset) / side) : 0.0;
        gl_Position = projectionMatrix * vec4(offset * mat3(uToWater), 1.0);
        gl_PointSize = 2.5;
      }`,
    fragmentShader: `
      varying float vOpacity;
      void main() {
        if (vOpacity <= 0.0) discard;
        gl_FragColor = vec4(0.7, 0.87, 0.9, vOpacity);
      }`,
    transparent: true,
    depthWrite: false,
  };

  // Has a body's own material fade with the water that it is seen through.
  function submerge(shader) {
    Object.assign(shader.uniforms, shared);
    shader.fragmentShader = shader.fragmentShader
      .replace("void main() {", `${LIGHT}\nvoid main() {`)
      .replace(
        "#include <fog_fragment>",
        "gl_FragColor.rgb = throughWater(gl_FragColor.rgb, (uToWater * vec4(-vViewPosition, 1.0)).xyz);",
      );
  }

  // Whether a point lies under the nearest vertex of a water's surface.
  function isBelow(sheet, point) {
    const { array } = sheet.geometry.attributes.position;
    const origin = sheet.matrixWorld.elements;
    const at = point.clone().set(origin[12], origin[13], origin[14]).applyMatrix4(toFluid).negate().add(point);
    let [least, height] = [Infinity, -Infinity];
    for (let k = 0; k < array.length; k += 3) {
      const square = (array[k] - at.x) ** 2 + (array[k + 1] - at.y) ** 2;
      if (square < least || (square === least && array[k + 2] > height)) [least, height] = [square, array[k + 2]];
    }
    return at.z < height;
  }

  const materials = new Map();
  let toFluid = null;

  function prepare(renderer, scene, camera) {
    const viser = window.__viserMutable;
    const nodes = viser.nodeRefFromName;
    if (!nodes["/world"] || !nodes["/world/clock"] || !viser.cameraControl) return;
    const eachDrawn = (name, act) => nodes[name]?.traverse((object) => object.material && act(object));
    const shade = (name, look) =>
      eachDrawn(name, (object) => {
        const ShaderMaterial = viser.backgroundMaterial.constructor;
        if (!materials.has(look)) materials.set(look, new ShaderMaterial({ ...look, uniforms: shared }));
        object.material = materials.get(look);
        object.frustumCulled = false;
      });
    shade("/sky", SKY);
    shade("/world/sea", SURFACE);
    shade("/world/bed", BED);
    shade("/world/specks", SPECKS);
    eachDrawn("/world/bodies", ({ material }) => {
      if (material.isMeshStandardMaterial && material.onBeforeCompile !== submerge) {
        Object.assign(material, { onBeforeCompile: submerge, needsUpdate: true });
      }
    });
    eachDrawn("/world/marks", (object) => {
      Object.assign(object.material, { depthTest: false, transparent: true });
      object.renderOrder = 1;
    });

    const distance = viser.cameraControl.distance;
    if (Math.abs(camera.near / (0.02 * distance) - 1) > 0.1) {
      Object.assign(camera, { near: 0.02 * distance, far: 1e4 * distance }).updateProjectionMatrix();
    }
    renderer.toneMapping = 0; // None, so that bodies keep their colours.

    const place = (name) => viser.nodePoseData[`/world/${name}`]?.position ?? [0, 0, 0];
    const [time, size] = place("clock");
    toFluid = nodes["/world"].matrixWorld.clone().invert();
    shared.uToWater.value = toFluid.clone().multiply(camera.matrixWorld);
    [shared.uLow.value, shared.uHigh.value, shared.uDrift.value] = ["low", "high", "drift"].map(place);
    shared.uTime.value = time;
    shared.uScale.value = 0.3 * Math.sqrt(size || 1);
    // As in clear coastal water; and more from afar, so that the subject never fades away.
    shared.uVisibility.value = Math.max(7, 1.5 * distance);

    const eye = camera.position.clone().setFromMatrixPosition(shared.uToWater.value);
    const [low, high] = [shared.uLow.value, shared.uHigh.value];
    const isWithin = eye.x > low[0] && eye.x < high[0] && eye.y > low[1] && eye.y < high[1] && eye.z > low[2];
    shared.uUnder.value = 0;
    if (isWithin) eachDrawn("/world/sea", (sheet) => isBelow(sheet, eye) && (shared.uUnder.value = 1));
  }

  const waiting = setInterval(() => {
    const viser = window.__viserMutable;
    if (!viser?.scene) return;
    clearInterval(waiting);
    viser.scene.onBeforeRender = prepare;
    viser.requestRender();
  }, 20);
})();
