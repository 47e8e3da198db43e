// Chooses how to code the entered macroblock: by the least squared error, where each bit counts as some error too.

import { absoluteError, squaredDistance } from "../kernels/difference";
import { INTRA_MODES, predictFromEdges } from "../kernels/intra";
import { forwardTransform } from "../kernels/transform";
import { classOf } from "../levels";
import {
  candidate,
  candidateCount,
  column,
  INTRA,
  KEEP,
  LUMA_BLOCKS,
  MACROBLOCK_BYTES,
  MAX_CANDIDATES,
  type Macroblock,
  MOVED,
  row,
  type Vector,
  xOf,
  yOf,
} from "../macroblock";
import { blockOffset, blockStride, colour, MAX_TILE_BYTES, tileBytes } from "../picture";
import { step } from "../quantiser";
import { type Price, takePrice } from "../range-coder";
import { gatherEdges, LEFT_EDGE, predict, TOP_EDGE } from "../reconstruct";
import { aim, aimedAbsoluteError, aimedSquaredError } from "../reference";
import { codePattern, codePrediction } from "../syntax";
import { tune } from "../tune";
import { chooseLevels, chosenLast } from "./choose-levels";

const PREDICTION = memory.data(MAX_TILE_BYTES, 16);
const COEFFICIENTS = memory.data(512, 16);
const WHOLE_LEVELS = memory.data(512, 16);

let best = changetype<Macroblock>(memory.data(MACROBLOCK_BYTES, 16));
let trial = changetype<Macroblock>(memory.data(MACROBLOCK_BYTES, 16));
let bestCost: f32 = 0;
let source: usize = 0;

/** What a bit costs: in squared steps, in squared error, and in absolute error. */
let bitInSteps: f32 = 0;
let bitCost: f32 = 0;
let bitInAbsolute: f32 = 0;
let squaredStep: f32 = 0;

/** Call after setting the quantiser. `thrift` scales the cost of a bit, for sizes between those of two quantisers. */
export function setThrift(thrift: f32): void {
  squaredStep = <f32>(step * step) / 64;
  bitInSteps = tune(31, 0.14) * thrift;
  bitCost = bitInSteps * squaredStep;
  bitInAbsolute = tune(32, 1.2) * sqrt(bitCost);
}

function propose(kind: u8, choice: i32, vector: Vector): void {
  trial.kind = kind;
  trial.choice = <u8>choice;
  trial.vector = vector;
  trial.coded = 0;
}

function predictionBits(): f32 {
  codePrediction<Price>(trial);
  return takePrice();
}

function patternCost(): f32 {
  codePattern<Price>(trial);
  return bitCost * takePrice();
}

function adoptIfBetter(cost: f32): void {
  if (cost >= bestCost) return;
  const beaten = best;
  best = trial;
  trial = beaten;
  bestCost = cost;
}

function tryBlock(block: i32, size: i32, levels: usize): f32 {
  const offset = blockOffset(block);
  forwardTransform(source + offset, PREDICTION + offset, blockStride(block), size, COEFFICIENTS);
  const blockClass = classOf(block, size === 16, trial.kind === INTRA);
  return squaredStep * chooseLevels(COEFFICIENTS, size, blockClass, bitInSteps, levels);
}

/** Gives the trial levels in these 8x8 blocks where they pay. Returns the change in cost. */
function tryBlocks(first: i32, end: i32): f32 {
  let change: f32 = 0;
  for (let block = first; block < end; block++) {
    const gain = tryBlock(block, 8, trial.levels(block));
    if (gain > -bitCost * tune(33, 1)) continue;
    change += gain;
    trial.coded |= 1 << (<u8>block);
    trial.setLast(block, chosenLast);
  }
  return change;
}

/** Returns the change in cost that the best levels make, with the cost of their pattern. */
function tryResidual(): f32 {
  const bare = patternCost();
  const chroma = colour ? tryBlocks(4, 6) : 0;
  const chromaBlocks = trial.coded;
  const quarters = chroma + tryBlocks(0, 4) + patternCost();
  const quarterBlocks = trial.coded;

  let whole = chroma + tryBlock(0, 16, WHOLE_LEVELS);
  trial.coded = chromaBlocks | LUMA_BLOCKS;
  trial.whole = true;
  whole = chosenLast < 0 ? Infinity : whole + patternCost();
  trial.whole = whole < min(bare, quarters);
  if (trial.whole) {
    memory.copy(trial.levels(0), WHOLE_LEVELS, 512);
    trial.setLast(0, chosenLast);
    return whole;
  }
  trial.coded = quarters < bare ? quarterBlocks : 0;
  return min(bare, quarters);
}

function tryProposal(withResidual: bool): void {
  predict(trial, PREDICTION);
  const error = <f32>squaredDistance(source, PREDICTION, tileBytes);
  const cost = error + bitCost * predictionBits();
  trial.whole = false;
  // No level could win back its bits from a smaller error.
  adoptIfBetter(cost + (withResidual && error > bitCost * tune(34, 16) ? tryResidual() : patternCost()));
}

/** Returns the best vector's absolute error and bits, to compare intra prediction with. */
function tryMotion(own: Vector): f32 {
  // The best vector to code a residual after, and the best to leave it at.
  let opening = 0;
  let openingCost: f32 = Infinity;
  let final = 0;
  let finalCost: f32 = Infinity;
  let ownIsNew = true;
  for (let place = 0; place <= MAX_CANDIDATES; place++) {
    if (place === MAX_CANDIDATES ? !ownIsNew : place >= candidateCount) continue;
    const vector = place === MAX_CANDIDATES ? own : candidate(place);
    ownIsNew = ownIsNew && vector !== own;
    propose(MOVED, place, vector);
    const bits = predictionBits();
    aim(column, row, xOf(vector), yOf(vector));
    const asOpening = <f32>aimedAbsoluteError(source) + bitInAbsolute * bits;
    const asFinal = <f32>aimedSquaredError(source) + bitCost * bits;
    if (asOpening < openingCost) {
      opening = place;
      openingCost = asOpening;
    }
    if (asFinal < finalCost) {
      final = place;
      finalCost = asFinal;
    }
  }
  propose(MOVED, opening, opening === MAX_CANDIDATES ? own : candidate(opening));
  tryProposal(true);
  if (final !== opening && (finalCost < bestCost || tune(36, 0) > 0)) {
    propose(MOVED, final, final === MAX_CANDIDATES ? own : candidate(final));
    tryProposal(tune(36, 0) > 0);
  }
  return openingCost;
}

function tryIntra(motionCost: f32): void {
  let mode = 0;
  let modeCost: f32 = Infinity;
  gatherEdges(0, 16);
  for (let each = 0; each < INTRA_MODES; each++) {
    predictFromEdges(each, TOP_EDGE, LEFT_EDGE, 16, PREDICTION);
    propose(INTRA, each, 0);
    const cost = <f32>absoluteError(source, PREDICTION, PREDICTION, 16) + bitInAbsolute * predictionBits();
    if (cost >= modeCost) continue;
    mode = each;
    modeCost = cost;
  }
  if (modeCost > tune(35, 2) * motionCost) return;
  propose(INTRA, mode, 0);
  tryProposal(true);
}

/** `keptTile` is what the receiver would go on showing, or 0 if that may not pass for this frame. */
export function chooseMacroblock(sourceTile: usize, found: Vector, keptTile: usize): Macroblock {
  source = sourceTile;
  bestCost = Infinity;
  if (keptTile !== 0) {
    propose(KEEP, 0, 0);
    adoptIfBetter(<f32>squaredDistance(source, keptTile, tileBytes) + bitCost * predictionBits());
    if (bestCost < bitCost * tune(37, 8)) return best;
  }
  const motionCost = tryMotion(found);
  if (bestCost > bitCost * tune(38, 12)) tryIntra(motionCost);
  return best;
}
