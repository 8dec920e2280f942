// fx_5_0: each kind of object keeps its type.
Buffer<float> a; Texture1D b; Texture2DMS<float> c; Texture3D d; TextureCube e; TextureCubeArray f;
RWBuffer<float> g; RWTexture1D<float> h; RWTexture2DArray<float> i; RWTexture3D<float> j;
ByteAddressBuffer k; RWByteAddressBuffer l;
StructuredBuffer<vector<float, 2> > m; AppendStructuredBuffer<float> n; ConsumeStructuredBuffer<float> o;
HullShader p; DomainShader q;
technique11 Empty { pass Only { SetHullShader(p); SetDomainShader(NULL); } }
// ---- expected ----
//
// FX Version: fx_5_0
//
// 17 local object(s)
//
Buffer  a;
Texture1D b;
Texture2DMS c;
Texture3D d;
TextureCube e;
TextureCubeArray f;
RWBuffer g;
RWTexture1D h;
RWTexture2DArray i;
RWTexture3D j;
ByteAddressBuffer k;
RWByteAddressBuffer l;
StructuredBuffer m;
AppendStructuredBuffer n;
ConsumeStructuredBuffer o;
HullShader p =
    NULL;
DomainShader q =
    NULL;
//
// 1 groups(s)
//
fxgroup
{
    //
    // 1 technique(s)
    //
    technique11 Empty
    {
        pass Only
        {
            HullShader = p;
            DomainShader = NULL;
        }
    }
}
