// The controls that pose a model by one of its animations.
import * as THREE from "three";
import { el, fill } from "./widgets.js";

/** @import {Model} from "./model_file.js" */

export class Player {
  #list = el("select", { id: "model-animation", ariaLabel: "Animation" });
  #button = el("button", { id: "model-play" });
  #scrubber = el("input", { id: "model-time", ariaLabel: "Time", type: "range", min: "0", step: "any" });
  #clock = el("span", "dim clock");
  element = el("div", "bar", this.#list, this.#button, this.#scrubber, this.#clock);
  isPlaying = false;

  /** @type {THREE.AnimationClip[]} */
  #clips = [];
  /** @type {THREE.AnimationMixer | undefined} */
  #mixer;
  /** None for the rest pose. @type {THREE.AnimationAction | undefined} */
  #action;
  #time = 0;
  /** When `#time` was reached, if it is playing. */
  #since = 0;

  /** @param {() => void} changed Asks for a frame, which must call `pose`. */
  constructor(changed) {
    this.#list.onchange = () => {
      this.#choose(this.#list.selectedIndex - 1);
      this.#time = 0;
      this.#play(true);
      changed();
    };
    this.#button.onclick = () => {
      if (!this.#action) this.#choose(Math.max(0, this.#clips.findIndex((clip) => clip.duration > 0)));
      this.#play(!this.isPlaying);
      changed();
    };
    this.#scrubber.oninput = () => {
      this.#time = this.#scrubber.valueAsNumber;
      this.#play(false);
      changed();
    };
  }

  /** @param {Model} model @param {boolean} isNewVersion Of the last model, so it goes on where that was. */
  take({ root, clips }, isNewVersion) {
    const last = isNewVersion ? this.#action?.getClip().name : undefined;
    const place = this.#list.selectedIndex - 1;
    this.#clips = clips;
    this.#mixer = new THREE.AnimationMixer(root);
    this.element.hidden = clips.length === 0;
    fill(this.#list, ["Rest pose", ...clips.map((clip) => clip.name)].map((name) => el("option", "", name)));
    // Names need not differ.
    this.#choose(clips[place]?.name === last ? place : clips.findIndex((clip) => clip.name === last));
    this.#play(this.isPlaying);
  }

  /** @param {number} index Of a clip, or -1. */
  #choose(index) {
    const clip = this.#clips[index];
    this.#mixer?.stopAllAction();
    this.#action = clip && this.#mixer?.clipAction(clip).play();
    this.#time = Math.min(this.#time, clip?.duration ?? 0);
    this.#list.selectedIndex = clip ? index + 1 : 0;
    Object.assign(this.#scrubber, { max: clip?.duration ?? 0, disabled: !clip?.duration });
  }

  /** @param {boolean} wanted */
  #play(wanted) {
    this.isPlaying = wanted && !this.#scrubber.disabled;
    this.#since = performance.now();
    this.#button.textContent = this.isPlaying ? "Pause" : "Play";
  }

  /** Moves the model to the present moment. */
  pose() {
    const duration = this.#action?.getClip().duration ?? 0;
    const now = performance.now();
    if (this.isPlaying) this.#time = (this.#time + (now - this.#since) / 1000) % duration;
    this.#since = now;
    if (this.#action) this.#action.time = this.#time;
    this.#mixer?.update(0);
    this.#scrubber.valueAsNumber = this.#time;
    this.#clock.textContent = this.#scrubber.ariaValueText = `${this.#time.toFixed(2)} / ${duration.toFixed(2)} s`;
  }
}
