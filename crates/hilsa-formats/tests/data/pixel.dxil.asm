;
; Note: shader requires additional functionality:
;       Double-precision floating point
;       Minimum-precision data types
;
;
; Input signature:
;
; Name                 Index   Mask Register SysValue  Format   Used
; -------------------- ----- ------ -------- -------- ------- ------
; SV_Position              0   xyzw        0      POS   float   xyzw
; UV                       1   xy          1     NONE    fp16   xy  
; I                        0   x           2     NONE    uint   x   
; SV_IsFrontFace           0    y          2    FFACE    uint    y  
;
;
; Output signature:
;
; Name                 Index   Mask Register SysValue  Format   Used
; -------------------- ----- ------ -------- -------- ------- ------
; SV_Target                1   xyzw        1   TARGET   float   xyzw
; SV_DepthGreaterEqual     0    N/A oDepthGE  DEPTHGE   float    YES
;
; shader hash: c6d022202e2c39828a2dd8cacbed947f
;
; Pipeline Runtime Information: 
;
;PSVRuntimeInfo:
; Pixel Shader
; DepthOutput=1
; SampleFrequency=0
; MinimumExpectedWaveLaneCount: 0
; MaximumExpectedWaveLaneCount: 4294967295
; UsesViewID: false
; SigInputElements: 4
; SigOutputElements: 2
; SigPatchConstOrPrimElements: 0
; SigInputVectors: 3
; SigOutputVectors[0]: 2
; SigOutputVectors[1]: 0
; SigOutputVectors[2]: 0
; SigOutputVectors[3]: 0
; EntryFunctionName: main
;
;
; Input signature:
;
; Name                 Index             InterpMode DynIdx
; -------------------- ----- ---------------------- ------
; SV_Position              0 noperspective centroid       
; UV                       1          noperspective       
; I                        0        nointerpolation       
; SV_IsFrontFace           0        nointerpolation       
;
; Output signature:
;
; Name                 Index             InterpMode DynIdx
; -------------------- ----- ---------------------- ------
; SV_Target                1                              
; SV_DepthGreaterEqual     0                              
;
; Buffer Definitions:
;
; cbuffer Scene
; {
;
;   struct hostlayout.Scene
;   {
;
;       float2 offset;                                ; Offset:    0
;       struct struct.Light
;       {
;
;           float3 direction;                         ; Offset:   16
;           int kind;                                 ; Offset:   28
;       
;       } lights[2];;                                 ; Offset:   16
;
;       row_major float2x3 spin;                      ; Offset:   48
;       double fine;                                  ; Offset:   80
;   
;   } Scene;                                          ; Offset:    0 Size:    88
;
; }
;
; Resource bind info for more
; {
;
;   struct struct.Light
;   {
;
;       float3 direction;                             ; Offset:    0
;       int kind;                                     ; Offset:   12
;   
;   } $Element;                                       ; Offset:    0 Size:    16
;
; }
;
;
; Resource Bindings:
;
; Name                                 Type  Format         Dim      ID      HLSL Bind  Count
; ------------------------------ ---------- ------- ----------- ------- -------------- ------
; Scene                             cbuffer      NA          NA     CB0            cb1     1
; nearer                            sampler      NA          NA      S0             s0     1
; flat                              texture     f32          2d      T0             t0     1
; samples                           texture     i32       2dMS4      T1             t1     1
; more                              texture  struct         r/o      T2             t2     1
; counts                                UAV     u32          2d      U0             u2     1
;
;
; ViewId state:
;
; Number of inputs: 10, outputs: 8
; Outputs dependent on ViewId: {  }
; Inputs contributing to computation of Outputs:
;   output 7 depends on inputs: { 9 }
;
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResRet.f32 = type { float, float, float, float, i32 }
%dx.types.Dimensions = type { i32, i32, i32, i32 }
%dx.types.CBufRet.f32 = type { float, float, float, float }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%dx.types.CBufRet.f64 = type { double, double }
%"class.Texture2D<vector<float, 4> >" = type { <4 x float>, %"class.Texture2D<vector<float, 4> >::mips_type" }
%"class.Texture2D<vector<float, 4> >::mips_type" = type { i32 }
%"class.Texture2DMS<vector<int, 2>, 4>" = type { <2 x i32>, %"class.Texture2DMS<vector<int, 2>, 4>::sample_type" }
%"class.Texture2DMS<vector<int, 2>, 4>::sample_type" = type { i32 }
%"class.StructuredBuffer<Light>" = type { %struct.Light }
%struct.Light = type { <3 x float>, i32 }
%"class.RWTexture2D<unsigned int>" = type { i32 }
%hostlayout.Scene = type { <2 x float>, [2 x %struct.Light], [2 x <3 x float>], double }
%struct.SamplerComparisonState = type { i32 }

@weights = internal unnamed_addr constant [3 x float] [float 5.000000e-01, float 0x3E7AD7F2A0000000, float -3.000000e+00], align 4

define void @main() {
  %1 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 2, i1 false)  ; CreateHandle(resourceClass,rangeId,index,nonUniformIndex)
  %2 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 2, i32 2, i1 false)  ; CreateHandle(resourceClass,rangeId,index,nonUniformIndex)
  %3 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 1, i32 1, i1 false)  ; CreateHandle(resourceClass,rangeId,index,nonUniformIndex)
  %4 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 0, i1 false)  ; CreateHandle(resourceClass,rangeId,index,nonUniformIndex)
  %5 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 3, i32 0, i32 0, i1 false)  ; CreateHandle(resourceClass,rangeId,index,nonUniformIndex)
  %6 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 1, i1 false)  ; CreateHandle(resourceClass,rangeId,index,nonUniformIndex)
  %7 = call i32 @dx.op.loadInput.i32(i32 4, i32 3, i32 0, i8 0, i32 undef)  ; LoadInput(inputSigId,rowIndex,colIndex,gsVertexAxis)
  %8 = icmp ne i32 %7, 0
  %9 = call i32 @dx.op.loadInput.i32(i32 4, i32 2, i32 0, i8 0, i32 undef)  ; LoadInput(inputSigId,rowIndex,colIndex,gsVertexAxis)
  %10 = call half @dx.op.loadInput.f16(i32 4, i32 1, i32 0, i8 0, i32 undef)  ; LoadInput(inputSigId,rowIndex,colIndex,gsVertexAxis)
  %11 = call half @dx.op.loadInput.f16(i32 4, i32 1, i32 0, i8 1, i32 undef)  ; LoadInput(inputSigId,rowIndex,colIndex,gsVertexAxis)
  %12 = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef), !dx.precise !27  ; LoadInput(inputSigId,rowIndex,colIndex,gsVertexAxis)
  %13 = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 1, i32 undef), !dx.precise !27  ; LoadInput(inputSigId,rowIndex,colIndex,gsVertexAxis)
  %14 = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 2, i32 undef), !dx.precise !27  ; LoadInput(inputSigId,rowIndex,colIndex,gsVertexAxis)
  %15 = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 3, i32 undef), !dx.precise !27  ; LoadInput(inputSigId,rowIndex,colIndex,gsVertexAxis)
  %16 = alloca [3 x float], align 4
  %17 = getelementptr inbounds [3 x float], [3 x float]* %16, i32 0, i32 0
  store float %12, float* %17, align 4
  %18 = getelementptr inbounds [3 x float], [3 x float]* %16, i32 0, i32 1
  store float %13, float* %18, align 4
  %19 = getelementptr inbounds [3 x float], [3 x float]* %16, i32 0, i32 2
  store float %14, float* %19, align 4
  %20 = getelementptr inbounds [3 x float], [3 x float]* @weights, i32 0, i32 %9
  %21 = load float, float* %20, align 4, !tbaa !36
  %22 = fmul fast half %10, %10
  %23 = fmul fast half %11, %11
  %24 = fpext half %22 to float
  %25 = fpext half %23 to float
  %26 = call %dx.types.ResRet.f32 @dx.op.sampleCmp.f32(i32 64, %dx.types.Handle %4, %dx.types.Handle %5, float %24, float %25, float undef, float undef, i32 1, i32 -2, i32 undef, float %21, float undef)  ; SampleCmp(srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,offset2,compareValue,clamp)
  %27 = extractvalue %dx.types.ResRet.f32 %26, 0
  %28 = getelementptr inbounds [3 x float], [3 x float]* %16, i32 0, i32 %9
  store float %27, float* %28, align 4, !tbaa !36
  %29 = call %dx.types.Dimensions @dx.op.getDimensions(i32 72, %dx.types.Handle %4, i32 0)  ; GetDimensions(handle,mipLevel)
  %30 = extractvalue %dx.types.Dimensions %29, 0
  %31 = extractvalue %dx.types.Dimensions %29, 1
  %32 = icmp eq i32 %9, 3
  br i1 %32, label %33, label %35

; <label>:33                                      ; preds = %0
  %34 = call i32 @dx.op.atomicBinOp.i32(i32 78, %dx.types.Handle %1, i32 0, i32 %30, i32 %31, i32 undef, i32 74565)  ; AtomicBinOp(handle,atomicOp,offset0,offset1,offset2,newValue)
  br label %39

; <label>:35                                      ; preds = %0
  %36 = call %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32 59, %dx.types.Handle %6, i32 0)  ; CBufferLoadLegacy(handle,regIndex)
  %37 = extractvalue %dx.types.CBufRet.f32 %36, 0
  %38 = fcmp fast olt float %37, 0.000000e+00
  call void @dx.op.discard(i32 82, i1 %38)  ; Discard(condition)
  br label %39

; <label>:39                                      ; preds = %35, %33
  %40 = icmp eq i32 %9, 0
  br i1 %40, label %52, label %41

; <label>:41                                      ; preds = %39
  br label %42

; <label>:42                                      ; preds = %42, %41
  %43 = phi i32 [ %49, %42 ], [ 0, %41 ]
  %44 = call %dx.types.ResRet.f32 @dx.op.bufferLoad.f32(i32 68, %dx.types.Handle %2, i32 %43, i32 0)  ; BufferLoad(srv,index,wot)
  %45 = extractvalue %dx.types.ResRet.f32 %44, 1
  %46 = getelementptr inbounds [3 x float], [3 x float]* %16, i32 0, i32 %43
  %47 = load float, float* %46, align 4, !tbaa !36
  %48 = fadd fast float %47, %45
  store float %48, float* %46, align 4, !tbaa !36
  %49 = add nuw i32 %43, 1
  %50 = icmp eq i32 %49, %9
  br i1 %50, label %51, label %42, !llvm.loop !40

; <label>:51                                      ; preds = %42
  br label %52

; <label>:52                                      ; preds = %51, %39
  %53 = call float @dx.op.unary.f32(i32 6, float %15), !dx.precise !27  ; FAbs(value)
  %54 = add i32 %9, 1
  %55 = call %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32 59, %dx.types.Handle %6, i32 %54)  ; CBufferLoadLegacy(handle,regIndex)
  %56 = extractvalue %dx.types.CBufRet.f32 %55, 2
  %57 = fmul float %53, %56
  %58 = load float, float* %19, align 4, !tbaa !36
  %59 = fsub fast float %58, %57
  %60 = call float @dx.op.unary.f32(i32 7, float %59)  ; Saturate(value)
  call void @dx.op.storeOutput.f32(i32 5, i32 1, i32 0, i8 0, float %60)  ; StoreOutput(outputSigId,rowIndex,colIndex,value)
  %61 = call %dx.types.ResRet.i32 @dx.op.textureLoad.i32(i32 66, %dx.types.Handle %3, i32 1, i32 %30, i32 %31, i32 undef, i32 undef, i32 undef, i32 undef)  ; TextureLoad(srv,mipLevelOrSampleCount,coord0,coord1,coord2,offset0,offset1,offset2)
  %62 = extractvalue %dx.types.ResRet.i32 %61, 0
  %63 = extractvalue %dx.types.ResRet.i32 %61, 1
  %64 = call %dx.types.CBufRet.f64 @dx.op.cbufferLoadLegacy.f64(i32 59, %dx.types.Handle %6, i32 5)  ; CBufferLoadLegacy(handle,regIndex)
  %65 = extractvalue %dx.types.CBufRet.f64 %64, 0
  %66 = fmul fast double %65, 1.000000e-01
  %67 = fptrunc double %66 to float
  %68 = uitofp i1 %8 to float
  %69 = sitofp i32 %62 to float
  %70 = sitofp i32 %63 to float
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %69)  ; StoreOutput(outputSigId,rowIndex,colIndex,value)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 1, float %70)  ; StoreOutput(outputSigId,rowIndex,colIndex,value)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 2, float %67)  ; StoreOutput(outputSigId,rowIndex,colIndex,value)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 3, float %68)  ; StoreOutput(outputSigId,rowIndex,colIndex,value)
  ret void
}

; Function Attrs: nounwind readnone
declare float @dx.op.loadInput.f32(i32, i32, i32, i8, i32) #0

; Function Attrs: nounwind readnone
declare half @dx.op.loadInput.f16(i32, i32, i32, i8, i32) #0

; Function Attrs: nounwind readnone
declare i32 @dx.op.loadInput.i32(i32, i32, i32, i8, i32) #0

; Function Attrs: nounwind
declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float) #1

; Function Attrs: nounwind readonly
declare %dx.types.ResRet.f32 @dx.op.sampleCmp.f32(i32, %dx.types.Handle, %dx.types.Handle, float, float, float, float, i32, i32, i32, float, float) #2

; Function Attrs: nounwind readonly
declare %dx.types.Dimensions @dx.op.getDimensions(i32, %dx.types.Handle, i32) #2

; Function Attrs: nounwind
declare i32 @dx.op.atomicBinOp.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32) #1

; Function Attrs: nounwind
declare void @dx.op.discard(i32, i1) #1

; Function Attrs: nounwind readnone
declare float @dx.op.unary.f32(i32, float) #0

; Function Attrs: nounwind readonly
declare %dx.types.ResRet.i32 @dx.op.textureLoad.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i32) #2

; Function Attrs: nounwind readonly
declare %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32, %dx.types.Handle, i32) #2

; Function Attrs: nounwind readonly
declare %dx.types.CBufRet.f64 @dx.op.cbufferLoadLegacy.f64(i32, %dx.types.Handle, i32) #2

; Function Attrs: nounwind readonly
declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1) #2

; Function Attrs: nounwind readonly
declare %dx.types.ResRet.f32 @dx.op.bufferLoad.f32(i32, %dx.types.Handle, i32, i32) #2

attributes #0 = { nounwind readnone }
attributes #1 = { nounwind }
attributes #2 = { nounwind readonly }

!llvm.ident = !{!0}
!dx.version = !{!1}
!dx.valver = !{!2}
!dx.shaderModel = !{!3}
!dx.resources = !{!4}
!dx.viewIdState = !{!19}
!dx.entryPoints = !{!20}

!0 = !{!"dxcoob 1.9.2602.17 (21d28f727)"}
!1 = !{i32 1, i32 0}
!2 = !{i32 1, i32 9}
!3 = !{!"ps", i32 6, i32 0}
!4 = !{!5, !12, !15, !17}
!5 = !{!6, !8, !10}
!6 = !{i32 0, %"class.Texture2D<vector<float, 4> >"* undef, !"", i32 0, i32 0, i32 1, i32 2, i32 0, !7}
!7 = !{i32 0, i32 9}
!8 = !{i32 1, %"class.Texture2DMS<vector<int, 2>, 4>"* undef, !"", i32 0, i32 1, i32 1, i32 3, i32 4, !9}
!9 = !{i32 0, i32 4}
!10 = !{i32 2, %"class.StructuredBuffer<Light>"* undef, !"", i32 0, i32 2, i32 1, i32 12, i32 0, !11}
!11 = !{i32 1, i32 16}
!12 = !{!13}
!13 = !{i32 0, %"class.RWTexture2D<unsigned int>"* undef, !"", i32 0, i32 2, i32 1, i32 2, i1 false, i1 false, i1 false, !14}
!14 = !{i32 0, i32 5}
!15 = !{!16}
!16 = !{i32 0, %hostlayout.Scene* undef, !"", i32 0, i32 1, i32 1, i32 88, null}
!17 = !{!18}
!18 = !{i32 0, %struct.SamplerComparisonState* undef, !"", i32 0, i32 0, i32 1, i32 1, null}
!19 = !{[12 x i32] [i32 10, i32 8, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 128]}
!20 = !{void ()* @main, !"main", !21, !4, !35}
!21 = !{!22, !32, null}
!22 = !{!23, !26, !29, !31}
!23 = !{i32 0, !"SV_Position", i8 9, i8 3, !24, i8 5, i32 1, i8 4, i32 0, i8 0, !25}
!24 = !{i32 0}
!25 = !{i32 3, i32 15}
!26 = !{i32 1, !"UV", i8 8, i8 0, !27, i8 4, i32 1, i8 2, i32 1, i8 0, !28}
!27 = !{i32 1}
!28 = !{i32 3, i32 3}
!29 = !{i32 2, !"I", i8 5, i8 0, !24, i8 1, i32 1, i8 1, i32 2, i8 0, !30}
!30 = !{i32 3, i32 1}
!31 = !{i32 3, !"SV_IsFrontFace", i8 5, i8 13, !24, i8 1, i32 1, i8 1, i32 2, i8 1, !30}
!32 = !{!33, !34}
!33 = !{i32 0, !"SV_Target", i8 9, i8 16, !27, i8 0, i32 1, i8 4, i32 1, i8 0, !25}
!34 = !{i32 1, !"SV_DepthGreaterEqual", i8 9, i8 19, !24, i8 0, i32 1, i8 1, i32 -1, i8 -1, !30}
!35 = !{i32 0, i64 52}
!36 = !{!37, !37, i64 0}
!37 = !{!"float", !38, i64 0}
!38 = !{!"omnipotent char", !39, i64 0}
!39 = !{!"Simple C/C++ TBAA"}
!40 = distinct !{!40, !41}
!41 = !{!"llvm.loop.unroll.disable"}
